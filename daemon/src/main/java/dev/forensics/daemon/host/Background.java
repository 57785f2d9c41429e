package dev.forensics.daemon.host;

import dev.forensics.linux.log.Log;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;

/** The daemon's own threads. The timer only hands work to the pool, so that one stuck task delays no other. */
public final class Background {
    private static final Logger LOG = Log.of(Background.class);

    public static final ExecutorService POOL = Executors.newCachedThreadPool(threads("worker"));

    private static final ScheduledExecutorService TIMER = Executors.newSingleThreadScheduledExecutor(threads("timer"));

    private Background() {}

    public static ThreadFactory threads(String name) {
        return task -> {
            Thread thread = new Thread(task, name);
            thread.setDaemon(true);
            return thread;
        };
    }

    public static void run(Runnable task) {
        POOL.execute(() -> logFailureOf(task));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task logs its own failure.
    public static void after(Duration delay, Runnable task) {
        TIMER.schedule(() -> run(task), delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** Now, and again {@code pause} after each end. */
    public static void repeat(Duration pause, Runnable task) {
        run(() -> {
            logFailureOf(task);
            after(pause, () -> repeat(pause, task));
        });
    }

    public static void logFailureOf(Runnable task) {
        try {
            task.run();
        } catch (Refusal e) {
            LOG.error("{}", Failures.reason(e));
        } catch (RuntimeException | Error e) {
            LOG.error("{}", Failures.reason(e), e);
        }
    }
}

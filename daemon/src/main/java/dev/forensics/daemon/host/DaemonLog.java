package dev.forensics.daemon.host;

import dev.forensics.linux.log.Log;
import dev.forensics.linux.log.LogLevels;
import dev.forensics.linux.sys.FileStatus;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.slf4j.event.Level;

/**
 * The log's output in the daemon: stderr, where the journal gets a priority in place of the time, which it keeps itself.
 *
 * <p>A full pipe must not hold a recorder's thread, for which a service may be waiting. So what may come from one goes
 * through a queue, and is dropped and counted when that is full.
 */
public final class DaemonLog implements Log.Output {
    private static final boolean IS_JOURNAL = FileStatus.ofDescriptor(2)
            .map(stderr -> (stderr.device() + ":" + stderr.inode()).equals(System.getenv("JOURNAL_STREAM")))
            .orElse(false);

    private static final int MOST_WAITING = 1000;
    private static final AtomicLong DROPPED = new AtomicLong();
    private static final Executor QUEUE = new ThreadPoolExecutor(
            1,
            1,
            0,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(MOST_WAITING),
            task -> {
                Thread thread = new Thread(task, "log");
                thread.setDaemon(true);
                return thread;
            },
            (task, executor) -> DROPPED.incrementAndGet());

    /** For one of the daemon's own messages, on a recorder's thread. */
    public static void later(Runnable logging) {
        QUEUE.execute(() -> {
            logging.run();
            long dropped = DROPPED.getAndSet(0);
            if (dropped > 0) {
                System.err.println(prefix(Level.WARN) + "the log was too slow for " + dropped + " messages");
            }
        });
    }

    /** Gives the queue a second before the daemon exits. */
    public static void flush() {
        CompletableFuture<Boolean> reached = new CompletableFuture<>();
        later(() -> reached.complete(true));
        reached.completeOnTimeout(false, 1, TimeUnit.SECONDS).join();
    }

    @Override
    public void write(Level level, String source, List<String> lines) {
        boolean isDetail = level.toInt() < Level.INFO.toInt();
        String prefix = prefix(level) + (isDetail ? source + ": " : "");
        String text = lines.stream().map(line -> prefix + line + "\n").collect(Collectors.joining());
        if (isDetail || !source.startsWith("daemon.")) {
            later(() -> System.err.print(text));
        } else {
            System.err.print(text);
        }
    }

    private static String prefix(Level level) {
        if (IS_JOURNAL) {
            return switch (level) {
                case ERROR -> "<3>";
                case WARN -> "<4>";
                case INFO -> "<6>";
                case DEBUG, TRACE -> "<7>";
            };
        }
        return Instant.now().truncatedTo(ChronoUnit.MILLIS) + " "
                + (level == Level.INFO ? "" : LogLevels.nameOf(level) + ": ");
    }
}

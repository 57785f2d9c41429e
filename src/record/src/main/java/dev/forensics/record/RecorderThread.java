package dev.forensics.record;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.record.api.GapCause;
import dev.forensics.record.arena.Arena;
import dev.forensics.record.inject.LateStoppers;
import dev.forensics.record.ring.Futures;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.slf4j.Logger;

/** The one thread that owns a service's state. Others send it commands. */
final class RecorderThread implements AutoCloseable {
    private static final Logger LOG = Log.of(RecorderThread.class);
    private static final long FAILURE_SLEEP_MS = 100;
    private static final long COMMAND_SLEEP_NS = 2_000_000;
    private static final long LATE_STOP_SLEEP_NS = 20_000_000;
    private static final long DEAF_SLEEP_NS = 50_000_000;

    private final RecorderLoop loop;
    private final Arena arena;
    private final Heart heart;
    private final Dormancy dormancy;
    private final AtomicInteger ringsForCommands = new AtomicInteger();
    private final Thread thread;
    /** Each is run once a turn, until it says that it is done. */
    private final Queue<BooleanSupplier> commands = new ConcurrentLinkedQueue<>();

    private volatile boolean isClosed;

    /** While turns fail, agents must not wait for answers. */
    private volatile boolean isFailing;

    private boolean isStarted;

    RecorderThread(String name, RecorderLoop loop) {
        this.loop = loop;
        this.arena = loop.service.arena;
        this.heart = new Heart(
                arena.lifeSigns(),
                () -> !isFailing && !loop.service.journal.writer().isStalled());
        this.dormancy = new Dormancy(loop.service, this::ringDoorbell);
        this.thread = daemon(this::run, "record " + name);
        try {
            heart.start(name);
            thread.start();
        } catch (RuntimeException | Error e) {
            heart.close();
            dormancy.close();
            throw e;
        }
    }

    static Thread daemon(Runnable task, String name) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        return thread;
    }

    /** Nothing may end this thread but {@link #close}: every command would wait for ever. */
    private void run() {
        while (!isClosed || !commands.isEmpty()) {
            try {
                turn();
            } catch (RuntimeException | Error e) {
                isFailing = true;
                dormancy.end();
                survive(e);
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(FAILURE_SLEEP_MS));
            }
        }
        try (loop;
                dormancy) {
            heart.close();
        } catch (RuntimeException | Error e) {
            LOG.error("cannot close the recorder: {}", Futures.reason(e), e);
            loop.service.listener.warned("the recorder did not close in order: " + Futures.reason(e));
        }
    }

    private void turn() {
        int doorbell = arena.doorbell();
        dormancy.noteRings(doorbell - ringsForCommands.get(), System.nanoTime());
        heart.setDormant(dormancy.spell() != 0);
        heart.beginTurn();
        commands.removeIf(BooleanSupplier::getAsBoolean);
        long sleepNs = isStarted ? loop.turn() : TimeUnit.SECONDS.toNanos(1);
        if (LateStoppers.releaseStopped()) {
            sleepNs = Math.min(sleepNs, LATE_STOP_SLEEP_NS);
        }
        sleepNs = lengthen(sleepNs);
        isFailing = false;
        heart.endTurn(loop.execs.isUnderWay(System.nanoTime()));
        if (sleepNs > 0 && !isClosed && loop.damage.isRecent(System.nanoTime())) {
            // Random bytes ring the doorbell too.
            LockSupport.parkNanos(Math.min(sleepNs, DEAF_SLEEP_NS));
        } else if (sleepNs > 0 && !isClosed) {
            arena.sleep(doorbell, commands.isEmpty() ? sleepNs : Math.min(sleepNs, COMMAND_SLEEP_NS));
        }
    }

    private long lengthen(long sleepNs) {
        long nowNs = System.nanoTime();
        boolean rests = false;
        if (!loop.isCalm(nowNs)) {
            dormancy.end();
        } else if (sleepNs == RecorderLoop.QUIET_SLEEP_NS) {
            rests = dormancy.tryToRest(nowNs);
        }
        heart.setDormant(dormancy.spell() != 0);
        return rests ? Dormancy.SLEEP_NS : sleepNs;
    }

    private synchronized void ringDoorbell() {
        if (!isClosed) {
            arena.ringDoorbell();
        }
    }

    long dormantSpell() {
        return dormancy.spell();
    }

    private void survive(Throwable failure) {
        try {
            try {
                loop.service.groups.values().forEach(group -> group.declareGap(GapCause.RECORDER_ERROR));
            } finally {
                loop.service.listener.warned("recording was interrupted: " + Futures.reason(failure));
                LOG.error("error in the recorder: {}", Futures.reason(failure), failure);
            }
        } catch (RuntimeException | Error ignored) {
            // As when the heap is still full. The silent heartbeat frees the agents, and the next turn tries again.
        }
    }

    private <T> T submit(Predicate<CompletableFuture<T>> step) {
        CompletableFuture<T> result = new CompletableFuture<>();
        synchronized (this) {
            if (isClosed) {
                throw new ForensicsException("the recorder has been closed.");
            }
            commands.add(() -> {
                try {
                    return step.test(result);
                } catch (RuntimeException | Error e) {
                    return result.completeExceptionally(e);
                }
            });
            ringsForCommands.incrementAndGet();
            arena.ringDoorbell();
        }
        return Futures.await(result);
    }

    <T> T call(Function<RecorderLoop, T> command) {
        return submit(result -> result.complete(command.apply(loop)));
    }

    /** For a command that begins the first segment, before which there is nothing to do. */
    void start(Consumer<RecorderLoop> command) {
        call(started -> {
            dormancy.end();
            command.accept(started);
            isStarted = true;
            return true;
        });
    }

    /** Tests the condition between turns. False if it has not come true by the deadline. */
    boolean await(Duration deadline, Predicate<RecorderLoop> condition) {
        long endNs = System.nanoTime() + deadline.toNanos();
        return this.<Boolean>submit(result -> {
            boolean isTrue = condition.test(loop);
            return (isTrue || isClosed || System.nanoTime() - endNs > 0) && result.complete(isTrue);
        });
    }

    @Override
    public void close() {
        synchronized (this) {
            if (isClosed) {
                return;
            }
            isClosed = true;
            arena.ringDoorbell();
        }
        boolean wasInterrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException e) {
                wasInterrupted = true;
            }
        }
        if (wasInterrupted) {
            Thread.currentThread().interrupt();
        }
    }
}

package dev.forensics.record;

import dev.forensics.linux.sys.CpuClock;
import dev.forensics.record.arena.LifeSigns;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Shows a service's agents the state of its recorder, however busy that is. One thread only sleeps on a futex, which the
 * kernel takes it off when the process is stopped, frozen or killed. The other beats, and says whether the service's
 * thread is getting CPU time.
 */
final class Heart implements AutoCloseable {
    private static final long BEAT_INTERVAL_NS = 100_000_000;
    private static final long DORMANT_BEAT_INTERVAL_NS = 3_600_000_000_000L;
    /** A service can wake both threads as often as it likes. */
    private static final long SHORTEST_INTERVAL_NS = 500_000;

    private static final long LEAST_WORK_NS = 500_000;
    /** The new program's own share of its injection. */
    private static final long USUAL_EXEC_WAIT_NS = 2_000_000;

    private static final long LONGEST_START_NS = 1_000_000_000;

    private final LifeSigns signs;
    private final BooleanSupplier isWell;
    private volatile @Nullable CpuClock worker;
    private volatile boolean isDormant;
    private long workedNs;
    private long lateNs;
    private boolean wasExecUnderWay;
    private boolean isClosed;

    Heart(LifeSigns signs, BooleanSupplier isWell) {
        this.signs = signs;
        this.isWell = isWell;
    }

    /** Agents can see the recorder once this returns. */
    void start(String name) {
        RecorderThread.daemon(this::stayPresent, "presence " + name).start();
        RecorderThread.daemon(this::keepBeating, "heart " + name).start();
        for (long startNs = System.nanoTime(); !signs.isPresent() && System.nanoTime() - startNs < LONGEST_START_NS; ) {
            LockSupport.parkNanos(SHORTEST_INTERVAL_NS / 5);
        }
    }

    /** While no agent has asked for anything, it beats only for one that waits and takes its pulse. */
    void setDormant(boolean dormant) {
        boolean wakes = isDormant && !dormant;
        isDormant = dormant;
        if (wakes) {
            signs.askForBeat();
        }
    }

    void beginTurn() {
        if (worker == null) {
            worker = CpuClock.ofThisThread();
        }
        signs.noteStep();
    }

    /**
     * A program that has just been exec'd stands in a ptrace stop, and has no agent yet that
     * would count the time in which the service's thread does not run.
     */
    void endTurn(boolean isExecUnderWay) {
        if (wasExecUnderWay || isExecUnderWay) {
            long lateBeforeNs = lateNs;
            // As in the agents' account, work makes up for as much lateness.
            lateNs = System.nanoTime() - 2 * workerNs();
            if (wasExecUnderWay && lateNs - lateBeforeNs > USUAL_EXEC_WAIT_NS) {
                signs.chargeStall(lateNs - lateBeforeNs - USUAL_EXEC_WAIT_NS);
            }
        }
        wasExecUnderWay = isExecUnderWay;
    }

    private long workerNs() {
        CpuClock clock = worker;
        return clock == null ? 0 : clock.nowNs();
    }

    private void stayPresent() {
        repeat(signs::presence, signs::bePresent);
    }

    private void keepBeating() {
        repeat(this::beat, seen -> signs.awaitPulse(seen, isDormant ? DORMANT_BEAT_INTERVAL_NS : BEAT_INTERVAL_NS));
    }

    /** Only {@code look} may touch the arena's memory. */
    private void repeat(IntSupplier look, IntConsumer sleep) {
        while (true) {
            long startNs = System.nanoTime();
            try {
                int seen;
                synchronized (this) {
                    if (isClosed) {
                        return;
                    }
                    seen = look.getAsInt();
                }
                sleep.accept(seen);
            } catch (OutOfMemoryError ignored) {
                // Agents take the recorder for gone until there is room again.
            }
            LockSupport.parkNanos(SHORTEST_INTERVAL_NS - (System.nanoTime() - startNs));
        }
    }

    private int beat() {
        if (isWell.getAsBoolean()) {
            signs.beat();
            long nowNs = workerNs();
            if (nowNs - workedNs >= LEAST_WORK_NS) {
                workedNs = nowNs;
                signs.noteProgress();
            }
        }
        return signs.pulse();
    }

    @Override
    public synchronized void close() {
        isClosed = true;
        signs.wakeOwnThreads();
        signs.announceSilence();
    }
}

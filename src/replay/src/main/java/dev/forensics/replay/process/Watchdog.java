package dev.forensics.replay.process;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.sys.CpuClock;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import java.util.List;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.TimeUnit;

/** Stops replayed code that has diverged into a loop or a wait, so that no incident can hang the replayer. */
final class Watchdog implements AutoCloseable {
    private static final long PERIOD_MS = 250;

    private final Timer timer = new Timer("replay watchdog", true);
    private final long limitNs;
    private boolean isHalting;
    private List<Integer> running = List.of();
    private long cpuAtLastCheckNs;
    private long usedNs;

    Watchdog(long limitNs) {
        this.limitNs = limitNs;
        timer.schedule(
                new TimerTask() {
                    @Override
                    public void run() {
                        check();
                    }
                },
                PERIOD_MS,
                PERIOD_MS);
    }

    long limitNs() {
        return limitNs;
    }

    /** The processes take turns, and stopping the first ends the wait for all. */
    synchronized void watch(List<Integer> pids) {
        running = pids;
        cpuAtLastCheckNs = -1;
        usedNs = 0;
        if (isHalting) {
            check();
        }
    }

    synchronized void haltRuns(boolean isWanted) {
        isHalting = isWanted;
        check();
    }

    synchronized void rest() {
        running = List.of();
    }

    private synchronized void check() {
        if (!running.isEmpty() && (isHalting || hasUsedItsTime())) {
            Kernel.call(Call.KILL, running.get(0), Signals.SIGSTOP);
            running = List.of();
        }
    }

    /** In CPU time, so that a busy or suspended machine causes no divergence, unless all wait for a turn that is lost. */
    private boolean hasUsedItsTime() {
        long cpuNs = running.stream()
                .mapToLong(pid -> CpuClock.ofProcess(pid).nowNs())
                .sum();
        if (cpuAtLastCheckNs >= 0) {
            boolean isStuck = cpuNs == cpuAtLastCheckNs && running.size() > 1;
            usedNs += isStuck ? TimeUnit.MILLISECONDS.toNanos(PERIOD_MS) : cpuNs - cpuAtLastCheckNs;
        }
        cpuAtLastCheckNs = cpuNs;
        return usedNs > limitNs;
    }

    @Override
    public void close() {
        timer.cancel();
    }
}

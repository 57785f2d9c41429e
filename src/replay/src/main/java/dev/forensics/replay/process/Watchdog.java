package dev.forensics.replay.process;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import java.time.Duration;
import java.util.Timer;
import java.util.TimerTask;

/** Stops replayed code that has diverged into a loop, so that no incident can hang the replayer. */
final class Watchdog implements AutoCloseable {
    private static final long PERIOD_MS = 250;

    private final Timer timer = new Timer("replay watchdog", true);
    private final long limitNs;
    private boolean isHalting;
    private int runningPid;
    private long cpuAtFirstCheckNs;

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

    synchronized void watch(int pid) {
        runningPid = pid;
        cpuAtFirstCheckNs = -1;
        if (isHalting) {
            check();
        }
    }

    synchronized void haltRuns(boolean isWanted) {
        isHalting = isWanted;
        check();
    }

    synchronized void rest() {
        runningPid = 0;
    }

    private synchronized void check() {
        if (runningPid != 0 && (isHalting || hasUsedItsTime())) {
            Kernel.call(Call.KILL, runningPid, Signals.SIGSTOP);
            runningPid = 0;
        }
    }

    /** In CPU time, so that a busy or suspended machine causes no divergence. */
    private boolean hasUsedItsTime() {
        long cpuNs = ProcessHandle.of(runningPid)
                .flatMap(process -> process.info().totalCpuDuration())
                .map(Duration::toNanos)
                .orElse(0L);
        cpuAtFirstCheckNs = cpuAtFirstCheckNs < 0 ? cpuNs : cpuAtFirstCheckNs;
        return cpuNs - cpuAtFirstCheckNs > limitNs;
    }

    @Override
    public void close() {
        timer.cancel();
    }
}

package dev.forensics.daemon.container;

import dev.forensics.daemon.host.Background;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.CpuClock;
import io.vertx.core.Vertx;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * The thread that notices containers. The process connector does not work in a pod, and no one directory shows every
 * runtime's starts. So it polls the last pid that the kernel gave out, and lists the processes when that has moved.
 */
public final class ContainerWatch {
    private static final long POLL_NS = 100_000_000;
    private static final long SHORTEST_SLEEP_NS = 1_000_000;
    private static final long LONGEST_BETWEEN_LISTS_NS = 2_000_000_000;
    /** So that listing takes a hundredth of a core on a machine that has many processes and forks all the time. */
    private static final int REST_PER_WORK = 100;

    private final Vertx vertx;
    private final Consumer<List<RunningContainer>> taker;
    private final OomKills oomKills;
    private ContainerScan scan;
    private boolean isWanted;
    private boolean hasThread;
    private int lastPid;
    private long listedNs;
    private long restNs;

    /** {@code taker} gets all running containers after each change, the oldest first. */
    public ContainerWatch(Vertx vertx, OomKills oomKills, Consumer<List<RunningContainer>> taker) {
        this.vertx = vertx;
        this.oomKills = oomKills;
        this.taker = taker;
        this.scan = new ContainerScan(vertx);
    }

    /** The taker has been called when this returns. While nothing is wanted, no process and no runtime is looked at. */
    public synchronized void configure(boolean wantsContainers, boolean needsLabels) {
        isWanted = wantsContainers;
        if (isWanted) {
            scan.setNeedsLabels(needsLabels);
            scan.listProcesses();
            scan.lookAtDue();
        } else {
            scan = new ContainerScan(vertx);
        }
        taker.accept(scan.running());
        if (isWanted && !hasThread) {
            hasThread = true;
            listedNs = System.nanoTime();
            Background.threads("containers").newThread(this::run).start();
        }
    }

    private void run() {
        CpuClock work = CpuClock.ofThisThread();
        while (goesOn()) {
            Background.logFailureOf(() -> turn(work));
            LockSupport.parkNanos(timeToNextTurnNs());
        }
    }

    private synchronized boolean goesOn() {
        hasThread = isWanted;
        return isWanted;
    }

    private synchronized long timeToNextTurnNs() {
        return Math.max(SHORTEST_SLEEP_NS, Math.min(POLL_NS, scan.timeToNextLookNs()));
    }

    private synchronized void turn(CpuClock work) {
        long sinceNs = System.nanoTime() - listedNs;
        int newest = ProcFiles.lastPid();
        if (isWanted && (sinceNs >= LONGEST_BETWEEN_LISTS_NS || (newest != lastPid && sinceNs >= restNs))) {
            long beganNs = work.nowNs();
            lastPid = newest;
            listedNs = System.nanoTime();
            scan.listProcesses();
            oomKills.look();
            restNs = (work.nowNs() - beganNs) * REST_PER_WORK;
        }
        if (scan.lookAtDue()) {
            taker.accept(scan.running());
        }
    }
}

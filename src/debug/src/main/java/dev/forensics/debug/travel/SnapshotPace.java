package dev.forensics.debug.travel;

import java.util.function.LongSupplier;

/**
 * When a replay on its way forwards leaves the next snapshot. After each, every page that the program writes has to be
 * copied once, which for a collected heap takes longer than the program's own work. So the more pages that was, the
 * longer the next one waits.
 */
final class SnapshotPace {
    private static final long SHORTEST_NS = 250_000_000;

    /** At least ten times what a copy takes. */
    private static final long NS_FOR_A_FAULT = 80_000;

    private final LongSupplier clock;
    private final LongSupplier pageFaults;
    private long startNs;
    private long dueNs;
    private long faultsAtStart;

    SnapshotPace(LongSupplier clock, LongSupplier pageFaults) {
        this.clock = clock;
        this.pageFaults = pageFaults;
    }

    /** After a snapshot, or a change to another replay. */
    void restart() {
        startNs = clock.getAsLong();
        dueNs = startNs + SHORTEST_NS;
        faultsAtStart = pageFaults.getAsLong();
    }

    boolean isDue() {
        long nowNs = clock.getAsLong();
        if (nowNs - dueNs >= 0) {
            dueNs = startNs + (pageFaults.getAsLong() - faultsAtStart) * NS_FOR_A_FAULT;
        }
        return nowNs - dueNs >= 0;
    }
}

package dev.forensics.daemon.watch;

import java.util.HashSet;
import java.util.Set;

/**
 * When to look for one selector's new processes. A hint comes a little before its process can be seen, and a daemon's
 * first process may fork and go before the first look. So each hint is followed by a few looks, ever further apart.
 */
final class Alert {
    private static final long SHORTEST_INTERVAL_NS = 2_000_000;
    private static final long INTERVAL_WHILE_AWAITED_NS = 10_000_000;
    private static final long LENGTH_NS = 250_000_000;
    private static final long LENGTH_WHILE_AWAITED_NS = 10_000_000_000L;

    /** Those that the hints have named. */
    final Set<Integer> pids = new HashSet<>();

    private long raisedNs;
    private long dueNs;

    Alert(long nowNs) {
        raisedNs = nowNs;
        dueNs = nowNs;
    }

    void renew(long nowNs) {
        raisedNs = nowNs;
        dueNs = nowNs;
    }

    long timeLeftNs(long nowNs) {
        return Math.max(0, dueNs - nowNs);
    }

    /** {@code isAwaited} if a process was found that is not recorded yet. False if no more looks are needed. */
    boolean noteLook(boolean isAwaited, long nowNs) {
        long ageNs = nowNs - raisedNs;
        long intervalNs = Math.max(SHORTEST_INTERVAL_NS, ageNs);
        dueNs = nowNs + (isAwaited ? Math.min(intervalNs, INTERVAL_WHILE_AWAITED_NS) : intervalNs);
        return ageNs < (isAwaited ? LENGTH_WHILE_AWAITED_NS : LENGTH_NS);
    }
}

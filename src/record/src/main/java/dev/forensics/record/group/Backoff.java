package dev.forensics.record.group;

/** When to try again what has failed. The wait doubles with each failure. */
final class Backoff {
    private static final long FIRST_WAIT_NS = 20_000_000;

    private final long longestWaitNs;
    private long waitNs = FIRST_WAIT_NS;
    private long nextNs;

    Backoff(long longestWaitNs, long nowNs) {
        this.longestWaitNs = longestWaitNs;
        this.nextNs = nowNs;
    }

    boolean isOver(long nowNs) {
        return nowNs - nextNs >= 0;
    }

    void fail(long nowNs) {
        waitUntil(nowNs + waitNs);
        waitNs = Math.min(waitNs * 2, longestWaitNs);
    }

    /** At the least. */
    void waitUntil(long untilNs) {
        nextNs = untilNs - nextNs > 0 ? untilNs : nextNs;
    }

    void forgive(long failures) {
        waitNs = Math.max(FIRST_WAIT_NS, waitNs >> Math.min(failures, Long.SIZE - 1));
    }
}

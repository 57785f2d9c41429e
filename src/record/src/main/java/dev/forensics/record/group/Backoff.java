package dev.forensics.record.group;

/** When to try again what has failed. The wait grows with each failure. */
public final class Backoff {
    private static final long FIRST_WAIT_NS = 20_000_000;

    private final int growth;
    private final long longestWaitNs;
    private long waitNs = FIRST_WAIT_NS;
    private long nextNs;

    Backoff(int growth, long longestWaitNs, long nowNs) {
        this.growth = growth;
        this.longestWaitNs = longestWaitNs;
        this.nextNs = nowNs;
    }

    public boolean isOver(long nowNs) {
        return nowNs - nextNs >= 0;
    }

    public void fail(long nowNs) {
        waitUntil(nowNs + waitNs);
        waitNs = Math.min(waitNs * growth, longestWaitNs);
    }

    /** At the least. */
    public void waitUntil(long untilNs) {
        nextNs = untilNs - nextNs > 0 ? untilNs : nextNs;
    }

    void reset(long nowNs) {
        waitNs = FIRST_WAIT_NS;
        nextNs = nowNs;
    }

    public void forgive(long halvings) {
        waitNs = Math.max(FIRST_WAIT_NS, waitNs >> Math.min(halvings, Long.SIZE - 1));
    }
}

package dev.forensics.daemon.watch;

/** Holds some work to a part of a core, apart from an amount that can be saved up. */
final class WorkBudget {
    private final int partOfACore;
    private final long savedWorkNs;
    /** The time by which the work so far will be paid for. */
    private long paidNs;

    WorkBudget(int partOfACore, long savedWorkNs, long nowNs) {
        this.partOfACore = partOfACore;
        this.savedWorkNs = savedWorkNs;
        this.paidNs = nowNs;
    }

    void spend(long workNs, long nowNs) {
        paidNs = Math.max(paidNs, nowNs) + workNs * partOfACore;
    }

    /** How long the next work has to wait. */
    long restNs(long nowNs) {
        return Math.max(0, paidNs - nowNs - savedWorkNs * partOfACore);
    }
}

package dev.forensics.record.group;

/** The earliest time at which an observed group may try to be exact again. The rule that says the latest wins. */
public final class ReturnSchedule {
    private static final long SECOND_NS = 1_000_000_000;

    private static final int BACKOFF_GROWTH = 8;
    private static final long LONGEST_BACKOFF_NS = 30 * SECOND_NS;
    /** Each such time of exactness halves the backoff. */
    private static final long LASTING_NS = 150_000_000;

    /** In the long run, returns may take a tenth of the recorder's time. */
    private static final int TIME_PER_WORK = 10;
    /** So much of that can be saved up, or a second burst would cost a large heap its next ten seconds. */
    private static final long MOST_SAVED_NS = 30 * SECOND_NS;

    private static final int HOLD_NS_PER_BLURRED_BYTE = 32;
    private static final long LONGEST_HOLD_NS = 10 * SECOND_NS;

    private static final int HOLD_PER_OUTRUN_WORK = 100;
    private static final long LONGEST_OUTRUN_HOLD_NS = 60 * SECOND_NS;

    private final Backoff wait;
    /** When the work so far will have been paid for. */
    private long paidNs;

    ReturnSchedule(long nowNs) {
        wait = new Backoff(BACKOFF_GROWTH, LONGEST_BACKOFF_NS, nowNs);
        paidNs = nowNs;
    }

    /** A return that takes the place of a periodic checkpoint adds little work, and so need not wait for any to be paid. */
    boolean isDue(long nowNs, boolean replacesCheckpoint) {
        return wait.isOver(nowNs) && (replacesCheckpoint || paidNs - nowNs <= MOST_SAVED_NS);
    }

    /** The group is observed from now on, and was exact for so long before. */
    void noteLeaving(long exactNs, long nowNs) {
        wait.forgive(exactNs / LASTING_NS);
        wait.fail(nowNs);
    }

    /** After a checkpoint that was meant to make the group exact, and could not. */
    public void noteFailure(long nowNs) {
        wait.fail(nowNs);
    }

    /** What an attempt has cost the recorder, whether it failed or not. */
    public void noteWork(long workNs, long nowNs) {
        long owedNs = Math.max(0, paidNs - nowNs) + TIME_PER_WORK * workNs;
        paidNs = nowNs + Math.min(owedNs, MOST_SAVED_NS + LONGEST_HOLD_NS);
    }

    /** The group writes faster than its memory is copied, and finding that out has taken {@code workNs}. */
    public void noteOutrun(long workNs, long nowNs) {
        wait.waitUntil(nowNs + Math.min(HOLD_PER_OUTRUN_WORK * workNs, LONGEST_OUTRUN_HOLD_NS));
    }

    /** A busy group that has just written this much would outrun the copying of a return. */
    void noteBusyCopy(long bytes, long nowNs) {
        wait.waitUntil(nowNs + Math.min(HOLD_NS_PER_BLURRED_BYTE * bytes, LONGEST_HOLD_NS));
    }

    /** Its load has halved, which says more than all that came before. */
    void noteEasing(long nowNs) {
        wait.reset(nowNs);
        paidNs = nowNs + Math.min(paidNs - nowNs, MOST_SAVED_NS);
    }
}

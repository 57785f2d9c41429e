package dev.forensics.record.checkpoint;

import java.time.Duration;

/**
 * What blurred checkpoints may cost the machine. A group that rewrites a large heap all the time is just the one that
 * needs all its cores. Each mebibyte takes two or three milliseconds on its way through the ring.
 */
record BlurBudget(int cores) {
    static final BlurBudget OF_THIS_MACHINE =
            new BlurBudget(Runtime.getRuntime().availableProcessors());

    /** About 2% of a core, over a whole interval. */
    private static final long USUAL_NS_PER_BYTE = 128;
    /** About a sixth of a core, while one is copied. */
    private static final long PEAK_NS_PER_BYTE = 16;

    private static final long FREE_BYTES = 16 << 20;
    private static final long LONGEST_PACED_NS = 5_000_000_000L;
    private static final int MOST_INTERVALS = 3;

    /** How long a segment lasts whose checkpoints have had this much to copy. A window still holds two. */
    long segmentNs(long bytes, Duration interval, Duration window) {
        long longestNs = Math.min(MOST_INTERVALS * interval.toNanos(), window.toNanos() / 2);
        return Math.max(interval.toNanos(), Math.min(bytes * USUAL_NS_PER_BYTE / cores, longestNs));
    }

    /** How long after its pause a checkpoint that has copied this much may go on. */
    long earliestNs(long bytes) {
        return Math.min(Math.max(0, bytes - FREE_BYTES) * PEAK_NS_PER_BYTE / cores, LONGEST_PACED_NS);
    }
}

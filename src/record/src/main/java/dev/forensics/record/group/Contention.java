package dev.forensics.record.group;

import java.util.function.IntSupplier;

/**
 * Guesses what the token would cost a group that runs without it: the share of moments at which more than one of its
 * threads runs. It only has to tell a parallel phase from its end, since the agents measure the cost once it is real.
 */
final class Contention {
    private static final int SAMPLES = 20;
    private static final long SHORTEST_SPACING_NS = 8_000_000;

    /** A group with thousands of threads is looked at less often. */
    private static final int SPACING_PER_COST = 200;

    private int contended;
    private int count;
    private long nextSampleNs = System.nanoTime();

    void sample(long nowNs, IntSupplier runningThreads) {
        if (nowNs - nextSampleNs >= 0) {
            long startNs = System.nanoTime();
            add(runningThreads.getAsInt());
            // The recorder itself may have lost its core meanwhile.
            long costNs = Math.min(System.nanoTime() - startNs, 1_000_000);
            nextSampleNs = nowNs + Math.max(SHORTEST_SPACING_NS, SPACING_PER_COST * costNs);
        }
    }

    void add(int runningThreads) {
        contended = (contended << 1 | (runningThreads > 1 ? 1 : 0)) & ((1 << SAMPLES) - 1);
        count = Math.min(count + 1, SAMPLES);
    }

    void forget() {
        contended = 0;
        count = 0;
    }

    /** Whether the samples so far show more than this share. */
    boolean exceeds(double budget) {
        return Integer.bitCount(contended) > budget * SAMPLES;
    }

    boolean hasStayedWithin(double budget) {
        return count == SAMPLES && !exceeds(budget);
    }
}

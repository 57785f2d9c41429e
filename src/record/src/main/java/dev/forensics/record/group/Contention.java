package dev.forensics.record.group;

import java.util.List;

/**
 * Guesses what the token would cost a group that runs without it, from the share of moments at which more than one of its
 * threads runs, and from its CPU time. It only has to tell a parallel phase from its end, since the agents measure the
 * cost once it is real.
 */
final class Contention {
    private static final int SAMPLES = 16;
    private static final long SHORTEST_SPACING_NS = 8_000_000;
    private static final long SECOND_NS = 1_000_000_000;

    /** A group with thousands of threads is looked at less often. */
    private static final int SPACING_PER_COST = 50;

    /** One busy thread and its helpers. The kernel's share of that needs no token. */
    private static final double MOST_CORES = 1.15;

    private record Sample(long timeNs, long cpuNs, boolean isContended) {}

    private final Sample[] samples = new Sample[SAMPLES];
    private int count;
    private long cpuNs;
    private long nextSampleNs = System.nanoTime();
    private long secondStartNs;
    private long cpuAtSecondStartNs;
    private double mostCores;
    private boolean hasEased;

    void sample(long nowNs, List<RecordedProcess> members) {
        if (nowNs - nextSampleNs >= 0) {
            long startNs = System.nanoTime();
            int running = 0;
            long usedNs = 0;
            for (RecordedProcess member : members) {
                running += member.gate.runningThreads();
                usedNs += member.takeCpuTimeNs();
            }
            add(startNs, running, usedNs);
            // The recorder itself may have lost its core meanwhile.
            long costNs = Math.min(System.nanoTime() - startNs, 4_000_000);
            nextSampleNs = nowNs + Math.max(SHORTEST_SPACING_NS, SPACING_PER_COST * costNs);
        }
    }

    /** {@code usedNs} is the CPU time since the last sample. */
    void add(long nowNs, int runningThreads, long usedNs) {
        cpuNs += usedNs;
        if (count == 0 || nowNs - secondStartNs >= SECOND_NS) {
            if (count > 0) {
                endSecond((double) (cpuNs - cpuAtSecondStartNs) / (nowNs - secondStartNs));
            }
            secondStartNs = nowNs;
            cpuAtSecondStartNs = cpuNs;
        }
        System.arraycopy(samples, 0, samples, 1, SAMPLES - 1);
        samples[0] = new Sample(nowNs, cpuNs, runningThreads > 1);
        count = Math.min(count + 1, SAMPLES);
    }

    private void endSecond(double cores) {
        boolean hasHalved = cores < mostCores / 2;
        hasEased |= hasHalved;
        mostCores = hasHalved ? cores : Math.max(mostCores, cores);
    }

    /** True once after its load has halved, which says more than earlier returns that failed. */
    boolean takeEasing() {
        boolean was = hasEased;
        hasEased = false;
        return was;
    }

    void forget() {
        count = 0;
    }

    /** Whether the samples so far show more than this share, or more work than one token allows. */
    boolean exceeds(double share) {
        int contended = 0;
        for (int index = 0; index < count; index++) {
            contended += samples[index].isContended ? 1 : 0;
        }
        return contended > share * SAMPLES || (share < 1 && isPlainlyParallel());
    }

    boolean isPlainlyParallel() {
        return usesMoreThan(MOST_CORES);
    }

    boolean usesMoreThan(double cores) {
        Sample oldest = samples[SAMPLES - 1];
        return count == SAMPLES && samples[0].cpuNs - oldest.cpuNs > cores * (samples[0].timeNs - oldest.timeNs);
    }

    boolean hasStayedWithin(double share) {
        return count == SAMPLES && !exceeds(share);
    }
}

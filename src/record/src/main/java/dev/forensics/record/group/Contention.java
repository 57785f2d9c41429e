package dev.forensics.record.group;

import java.util.Arrays;
import java.util.List;

/**
 * Guesses what the token would cost a group that runs without it, from the share of moments at which more than one of its
 * threads runs, and from its CPU time. It only has to tell a parallel phase from its end, since the agents measure the
 * cost once it is real. Processes that compute for long between their calls cost nothing, since they can run alone.
 */
final class Contention {
    private static final int SAMPLES = 16;
    private static final long SHORTEST_SPACING_NS = 8_000_000;
    private static final long SECOND_NS = 1_000_000_000;

    /** A group with thousands of threads is looked at less often. */
    private static final int SPACING_PER_COST = 50;

    /** One busy thread and its helpers. The kernel's share of that needs no token. */
    private static final double MOST_CORES = 1.15;

    /** Twice what an agent takes for a long run, since this includes the kernel's time. */
    private static final long LONG_RUN_NS = 80_000;

    /** One look at the members. The CPU time and the calls are those since the last. */
    record Look(int runningThreads, int runningProcesses, long usedNs, long calls) {}

    private record Sample(long timeNs, long cpuNs, Look look) {}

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
            int runningProcesses = 0;
            long usedNs = 0;
            long calls = 0;
            for (RecordedProcess member : members) {
                int own = member.gate.runningThreads();
                running += own;
                runningProcesses += own > 0 ? 1 : 0;
                calls += member.observedEvents;
                member.observedEvents = 0;
                usedNs += member.takeCpuTimeNs();
            }
            add(startNs, new Look(running, runningProcesses, usedNs, calls));
            // The recorder itself may have lost its core meanwhile.
            long costNs = Math.min(System.nanoTime() - startNs, 4_000_000);
            nextSampleNs = nowNs + Math.max(SHORTEST_SPACING_NS, SPACING_PER_COST * costNs);
        }
    }

    void add(long nowNs, Look look) {
        cpuNs += look.usedNs;
        if (count == 0 || nowNs - secondStartNs >= SECOND_NS) {
            if (count > 0) {
                endSecond((double) (cpuNs - cpuAtSecondStartNs) / (nowNs - secondStartNs));
            }
            secondStartNs = nowNs;
            cpuAtSecondStartNs = cpuNs;
        }
        System.arraycopy(samples, 0, samples, 1, SAMPLES - 1);
        samples[0] = new Sample(nowNs, cpuNs, look);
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
            contended += samples[index].look.runningThreads > 1 ? 1 : 0;
        }
        return (contended > share * SAMPLES && !mayRunSideBySide()) || (share < 1 && isPlainlyParallel());
    }

    boolean isPlainlyParallel() {
        return usesMoreThan(MOST_CORES) && !mayRunSideBySide();
    }

    private boolean mayRunSideBySide() {
        List<Look> looks = Arrays.stream(samples, 0, count).map(Sample::look).toList();
        return looks.stream().anyMatch(look -> look.runningProcesses > 1)
                && looks.stream().allMatch(look -> look.runningThreads == look.runningProcesses)
                && looks.stream()
                                .mapToLong(look -> look.usedNs - LONG_RUN_NS * look.calls)
                                .sum()
                        > 0;
    }

    boolean usesMoreThan(double cores) {
        Sample oldest = samples[SAMPLES - 1];
        return count == SAMPLES && samples[0].cpuNs - oldest.cpuNs > cores * (samples[0].timeNs - oldest.timeNs);
    }

    boolean hasStayedWithin(double share) {
        return count == SAMPLES && !exceeds(share);
    }
}

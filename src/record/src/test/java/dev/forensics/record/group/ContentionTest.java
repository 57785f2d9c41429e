package dev.forensics.record.group;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ContentionTest {
    private static final long SPACING_NS = 10_000_000;
    private static final double SHARE = 0.125;

    private final Contention contention = new Contention();
    private long nowNs;

    private void add(int samples, int runningThreads, double cores) {
        add(samples, new Contention.Look(runningThreads, Math.min(runningThreads, 1), (long) (cores * SPACING_NS), 0));
    }

    private void add(int samples, Contention.Look look) {
        for (int sample = 0; sample < samples; sample++) {
            nowNs += SPACING_NS;
            contention.add(nowNs, look);
        }
    }

    @Test
    void nothingIsKnownWithoutSamples() {
        assertThat(contention.exceeds(SHARE) || contention.hasStayedWithin(SHARE))
                .isFalse();
    }

    @Test
    void aParallelPhaseIsOverOnceNearlyAllRecentSamplesShowOneThread() {
        add(100, 2, 1);
        add(13, 1, 1);
        assertThat(contention.exceeds(SHARE)).isTrue();
        add(1, 0, 1);
        assertThat(contention.hasStayedWithin(SHARE)).isTrue();
    }

    @Test
    void moreThanOneCoreOfWorkIsParallelWhateverTheSamplesShow() {
        add(100, 1, 1.4);
        assertThat(contention.hasStayedWithin(SHARE)).isFalse();
        assertThat(contention.hasStayedWithin(Double.POSITIVE_INFINITY)).isTrue();
    }

    @Test
    void busyProcessesMayBeExactIfEachHasOneThreadAndFewCalls() {
        add(100, new Contention.Look(2, 2, 2 * SPACING_NS, 20));
        assertThat(contention.hasStayedWithin(SHARE)).isTrue();
        add(100, new Contention.Look(2, 2, 2 * SPACING_NS, 2000));
        assertThat(contention.exceeds(SHARE)).isTrue();
        add(100, new Contention.Look(3, 2, 3 * SPACING_NS, 20));
        assertThat(contention.exceeds(SHARE)).isTrue();
    }

    @Test
    void aLoadThatHalvesIsReportedOnce() {
        add(300, 1, 1);
        add(300, 1, 0.7);
        assertThat(contention.takeEasing()).isFalse();
        add(300, 1, 0.3);
        assertThat(contention.takeEasing()).isTrue();
        add(300, 1, 0.3);
        assertThat(contention.takeEasing()).isFalse();
    }
}

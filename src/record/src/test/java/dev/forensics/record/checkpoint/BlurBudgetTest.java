package dev.forensics.record.checkpoint;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class BlurBudgetTest {
    private static Duration segment(int cores, long mebibytes, long windowSeconds) {
        return Duration.ofNanos(
                new BlurBudget(cores).segmentNs(mebibytes << 20, ofSeconds(10), ofSeconds(windowSeconds)));
    }

    @Test
    void onlyMuchMemoryOnFewCoresSpacesCheckpointsOut() {
        assertThat(segment(2, 100, 60)).isEqualTo(ofSeconds(10));
        assertThat(segment(64, 4000, 60)).isEqualTo(ofSeconds(10));
        assertThat(segment(2, 300, 60)).isBetween(ofSeconds(19), ofSeconds(21));
    }

    @Test
    void theWindowAndTheIntervalBoundTheSpacing() {
        assertThat(segment(2, 4000, 600)).isEqualTo(ofSeconds(30));
        assertThat(segment(2, 4000, 40)).isEqualTo(ofSeconds(20));
        assertThat(segment(2, 4000, 5)).isEqualTo(ofSeconds(10));
    }

    @Test
    void pacingAddsNoBlurToASmallCheckpointAndABoundedOneToALarge() {
        assertThat(new BlurBudget(2).earliestNs(10 << 20)).isZero();
        assertThat(new BlurBudget(2).earliestNs(100 << 20)).isPositive();
        assertThat(new BlurBudget(2).earliestNs(100L << 30))
                .isEqualTo(ofSeconds(5).toNanos());
    }
}

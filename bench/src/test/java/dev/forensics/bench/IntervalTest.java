package dev.forensics.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Random;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

final class IntervalTest {
    @Test
    void agreesWithTheTableOfStudentsT() {
        Interval interval = Interval.ofMean(1, 2, 3, 4, 5);
        assertThat(interval.value()).isEqualTo(3);
        assertThat(interval.high()).isCloseTo(3 + 2.776 * Math.sqrt(0.5), within(1e-3));
        assertThat(interval.low()).isCloseTo(3 - 2.776 * Math.sqrt(0.5), within(1e-3));
    }

    @Test
    void holdsTheTruthNineteenTimesInTwenty() {
        Random random = new Random(1);
        long hits = Stream.generate(() -> Interval.ofMean(
                        DoubleStream.generate(random::nextGaussian).limit(4).toArray()))
                .limit(2000)
                .filter(interval -> interval.low() < 0 && interval.high() > 0)
                .count();
        assertThat(hits).isBetween(1870L, 1930L);
    }

    @Test
    void ratiosThatMirrorEachOtherGiveOne() {
        assertThat(Interval.ofGeometricMean(0.5, 2, 0.8, 1.25).value()).isCloseTo(1, within(1e-12));
    }

    @Test
    void claimsNoBoundsWithoutTwoValues() {
        assertThat(Interval.ofMean(7).cell(0)).isEqualTo("7");
        assertThat(Interval.ofMean().cell(0)).isEqualTo("-");
        assertThat(Interval.ofGeometricMean(Double.NaN, Double.NaN).cell(0)).isEqualTo("-");
        assertThat(Interval.ofMean(7, 7).cell(0)).isEqualTo("7 (7 to 7)");
    }
}

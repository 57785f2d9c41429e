package dev.forensics.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Random;
import org.junit.jupiter.api.Test;

/** On a simulated machine, whose true ratios are known. */
final class ComparisonTest {
    private final Random random = new Random(1);
    private double now;
    private int turns;
    private final PairedTurns comparison = new PairedTurns(random, () -> now);

    private Turn spend(double seconds) {
        now += seconds;
        turns++;
        return Turn.lasting(seconds);
    }

    @Test
    void cancelsADriftAndTheCostOfGoingFirst() throws Exception {
        PairedTurns.Side side = () -> spend((1 + turns * 0.001) * (turns % 2 == 0 ? 1.3 : 1));
        for (int batch = 0; batch < 6; batch++) {
            comparison.addBatch(side, side, 200);
        }
        assertThat(comparison.ratio(Turn::perSecond).value()).isCloseTo(1, within(0.003));
    }

    @Test
    void countsARareCostInItsTrueShare() throws Exception {
        int[] played = {0};
        comparison.addBatch(() -> spend(1), () -> spend(++played[0] % 50 == 0 ? 6 : 1), 2100);
        assertThat(comparison.ratio(Turn::secondsEach).value()).isCloseTo(1.1, within(1e-9));
        assertThat(comparison.difference(Turn::secondsEach).value()).isCloseTo(0.1, within(1e-9));
    }

    @Test
    void showsHowProcessesDifferHoweverManyTurnsTheyPlay() throws Exception {
        for (double luck : new double[] {0.9, 1.1, 1.05, 0.95}) {
            comparison.addBatch(() -> spend(1), () -> spend(luck), 1000);
        }
        assertThat(comparison.ratio(Turn::secondsEach).low()).isLessThan(0.9);
        assertThat(comparison.ratio(Turn::secondsEach).high()).isGreaterThan(1.1);
    }

    @Test
    void repeatsATurnThatTheRestingSideHasDisturbed() throws Exception {
        int[] played = {0};
        int[] excuses = {0};
        PairedTurns.Side checkpointing = new PairedTurns.Side() {
            @Override
            public Turn play() {
                return spend(1);
            }

            @Override
            public double cpuSeconds() {
                return played[0] / 5;
            }

            @Override
            public void excuseRest() {
                excuses[0]++;
            }
        };
        comparison.addBatch(() -> spend(++played[0] % 5 == 0 ? 2 : 1), checkpointing, 100);
        assertThat(comparison.ratio(Turn::perSecond).value()).isEqualTo(1);
        assertThat(excuses[0]).isPositive().isEqualTo(played[0] / 5);
    }

    @Test
    void playsTwoPairsWhenThereIsNoTime() throws Exception {
        comparison.addSinglePairs(() -> spend(1), () -> spend(2), 0);
        assertThat(comparison.ratio(Turn::secondsEach).cell(0)).isEqualTo("2 (2 to 2)");
        assertThat(turns).isEqualTo(4);
    }
}

package dev.forensics.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleSupplier;
import java.util.function.ToDoubleFunction;
import java.util.random.RandomGenerator;

/**
 * Two sides do the same work in alternating turns, so that a machine whose speed drifts slows both alike.
 *
 * <p>Neighbouring turns share their processes and the host's mood, so they are no independent samples. A batch of them
 * gives one sample, and intervals come from how the batches differ.
 */
final class PairedTurns {
    private static final int TRIES_OF_A_TURN = 3;
    private static final double TOLERATED_CORES = 0.05;

    interface Side {
        Turn play() throws IOException, InterruptedException;

        /** All that its processes have used, if they live on between its turns. */
        default double cpuSeconds() {
            return 0;
        }

        /** What it has done while it rested was not left over from its turn, and is not to be charged to it. */
        default void excuseRest() {}
    }

    private record Pair(Turn plain, Turn other) {
        Pair plus(Pair next) {
            return new Pair(plain.plus(next.plain), other.plus(next.other));
        }
    }

    private final List<Pair> batches = new ArrayList<>();
    private final RandomGenerator random;
    private final DoubleSupplier clockSeconds;
    private long pairs;
    private boolean plainGoesFirst;

    PairedTurns() {
        this(new Random(), () -> System.nanoTime() / 1e9);
    }

    PairedTurns(RandomGenerator random, DoubleSupplier clockSeconds) {
        this.random = random;
        this.clockSeconds = clockSeconds;
    }

    /** Has at least one pair. */
    void addBatch(Side plain, Side other, double seconds) throws IOException, InterruptedException {
        double end = clockSeconds.getAsDouble() + seconds;
        Pair sum = playPair(plain, other);
        while (clockSeconds.getAsDouble() < end) {
            sum = sum.plus(playPair(plain, other));
        }
        batches.add(sum);
    }

    /** For sides that start anew in each turn, whose pairs are independent. There are at least two. */
    void addSinglePairs(Side plain, Side other, double seconds) throws IOException, InterruptedException {
        double end = clockSeconds.getAsDouble() + seconds;
        do {
            addBatch(plain, other, 0);
        } while (batches.size() < 2 || clockSeconds.getAsDouble() < end);
    }

    /** Two pairs in a row are mirror images, which cancels a steady drift. Chance keeps them out of step with timers. */
    private Pair playPair(Side plain, Side other) throws IOException, InterruptedException {
        plainGoesFirst = pairs++ % 2 == 0 ? random.nextBoolean() : !plainGoesFirst;
        Turn first = plainGoesFirst ? playUndisturbed(plain, other) : playUndisturbed(other, plain);
        return plainGoesFirst
                ? new Pair(first, playUndisturbed(other, plain))
                : new Pair(playUndisturbed(plain, other), first);
    }

    /** A checkpoint or a garbage collection of the side that rests must not be charged to the one that plays. */
    private static Turn playUndisturbed(Side playing, Side resting) throws IOException, InterruptedException {
        for (int tries = 1; ; tries++) {
            double before = resting.cpuSeconds();
            Turn turn = playing.play();
            if (resting.cpuSeconds() - before <= TOLERATED_CORES * turn.seconds() || tries == TRIES_OF_A_TURN) {
                return turn;
            }
            resting.excuseRest();
        }
    }

    private double[] each(ToDoubleFunction<Pair> figure) {
        return batches.stream().mapToDouble(figure).toArray();
    }

    Interval ofPlain(ToDoubleFunction<Turn> figure) {
        return Interval.ofMean(each(pair -> figure.applyAsDouble(pair.plain)));
    }

    Interval ofOther(ToDoubleFunction<Turn> figure) {
        return Interval.ofMean(each(pair -> figure.applyAsDouble(pair.other)));
    }

    /** The other side's over the plain one's. */
    Interval ratio(ToDoubleFunction<Turn> figure) {
        return Interval.ofGeometricMean(
                each(pair -> figure.applyAsDouble(pair.other) / figure.applyAsDouble(pair.plain)));
    }

    Interval difference(ToDoubleFunction<Turn> figure) {
        return Interval.ofMean(each(pair -> figure.applyAsDouble(pair.other) - figure.applyAsDouble(pair.plain)));
    }
}

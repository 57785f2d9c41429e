package dev.forensics.tests.programs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.tests.support.Share;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Workers that race on shared memory as a seed says. -Dforensics.seeds=1000 is the long form, and
 * -Dforensics.firstSeed=N starts elsewhere. A failure leaves its incident.
 */
class RacingProgramTest {
    private static final String PROGRAM = "racing/racing_program.c";
    private static final int DEFAULT_SEEDS = 8;
    private static final List<RoundTrip.Outcome> REPLAYED = new ArrayList<>();

    static IntStream seeds() {
        int first = Integer.getInteger("forensics.firstSeed", 1);
        return IntStream.range(first, first + Integer.getInteger("forensics.seeds", DEFAULT_SEEDS));
    }

    static IntStream oddSeeds() {
        return seeds().filter(seed -> seed % 2 == 1);
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void replays(int seed, @TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory) throws IOException {
        RoundTrip.Mode mode =
                seed % 4 == 0 ? RoundTrip.Mode.TRAPPED_AND_UNTRACKED : RoundTrip.Mode.REWRITTEN_AND_TRACKED;
        REPLAYED.add(RoundTrip.recordAndReplay(
                PROGRAM,
                mode.options().checkpointInterval(Duration.ofMillis(50)),
                seed <= (Share.IS_WHOLE ? DEFAULT_SEEDS : DEFAULT_SEEDS / 2) || seed % 25 == 0
                        ? RoundTrip.Replays.ALSO_FROM_CHECKPOINTS
                        : RoundTrip.Replays.WHOLE,
                directory,
                String.valueOf(seed)));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("oddSeeds")
    void replaysWhatIsExactBetweenForcedSwitches(int seed, @TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory)
            throws IOException {
        RoundTrip.switchAtRandom(PROGRAM, seed, directory, String.valueOf(seed));
    }

    private static long total(String label) {
        return REPLAYED.stream()
                .flatMap(outcome -> outcome.stdout().lines())
                .filter(line -> line.startsWith(label))
                .mapToLong(line -> Long.parseLong(line.substring(label.length()).trim()))
                .sum();
    }

    /** A single seed may well lose nothing. */
    @AfterAll
    static void theWorkersReallyRaced() {
        long acrossCalls = total("updates lost across a call:");
        long withoutCalls = total("updates lost without a call:");
        long parallelRuns = REPLAYED.stream()
                .mapToLong(outcome -> outcome.modes().parallelRuns())
                .sum();
        System.out.printf(
                "%d racing programs replayed, with %d parallel runs. They lost %d updates across a call, and %d without.%n",
                REPLAYED.size(), parallelRuns, acrossCalls, withoutCalls);
        if (REPLAYED.size() >= DEFAULT_SEEDS) {
            assertThat(acrossCalls).as("updates lost across a call").isPositive();
            assertThat(withoutCalls).as("updates lost without a call").isPositive();
            assertThat(parallelRuns).as("parallel runs").isPositive();
        }
    }
}

package dev.forensics.tests.programs;

import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Programs made from a seed. -Dforensics.seeds=1000 is the long form. A failure leaves its incident. */
class RandomProgramTest {
    static IntStream seeds() {
        return IntStream.rangeClosed(1, Integer.getInteger("forensics.seeds", 8));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void replays(int seed, @TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory) throws IOException {
        RoundTrip.Mode mode =
                seed % 4 == 0 ? RoundTrip.Mode.TRAPPED_AND_UNTRACKED : RoundTrip.Mode.REWRITTEN_AND_TRACKED;
        RoundTrip.recordAndReplay("random/random_program.c", mode, directory, String.valueOf(seed));
    }

    /** In this plan a process that runs alone executes generated code in the page next to a hot one. */
    @Test
    void staysExactWithGeneratedCodeBesideAClosedPage(@TempDir Path directory) throws IOException {
        RoundTrip.recordAndReplay("random/random_program.c", RoundTrip.Mode.REWRITTEN_AND_TRACKED, directory, "50");
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void replaysWhatIsExactBetweenForcedSwitches(int seed, @TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory)
            throws IOException {
        RoundTrip.switchAtRandom("random/random_program.c", seed, directory, String.valueOf(seed));
    }
}

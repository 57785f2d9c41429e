package dev.forensics.tests.programs;

import dev.forensics.tests.support.Share;
import dev.forensics.tests.support.TestPrograms;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Every program under tests/programs runs natively, is recorded and replayed, and gets one of the three other variants.
 * -Dforensics.programs=TEXT picks those whose name contains the text, and gives them every variant.
 */
class ProgramSuiteTest {
    private static final String CHOSEN = System.getProperty("forensics.programs", "");

    @TempDir
    Path directory;

    static Stream<String> programs() throws IOException {
        return TestPrograms.behaviours().stream().filter(name -> name.contains(CHOSEN));
    }

    private static Stream<String> programsOfVariant(int variant) throws IOException {
        return programs().filter(name -> !CHOSEN.isEmpty() || Share.includes(name, variant, 3));
    }

    static Stream<String> trapped() throws IOException {
        return programsOfVariant(0);
    }

    static Stream<String> observed() throws IOException {
        return programsOfVariant(1);
    }

    static Stream<String> switched() throws IOException {
        return programsOfVariant(2);
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("programs")
    void runsNatively(String program) throws IOException {
        RoundTrip.runNatively(program, directory);
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("programs")
    void replaysWithRewritingAndWriteTracking(String program) throws IOException {
        RoundTrip.recordAndReplay(program, RoundTrip.Mode.REWRITTEN_AND_TRACKED, directory);
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("trapped")
    void replaysWithoutEither(String program) throws IOException {
        RoundTrip.recordAndReplay(program, RoundTrip.Mode.TRAPPED_AND_UNTRACKED, directory);
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("observed")
    void runsObserved(String program) throws IOException {
        RoundTrip.observe(program, directory);
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("switched")
    void replaysWhatIsExactBetweenForcedSwitches(String program) throws IOException {
        RoundTrip.switchAtRandom(program, program.hashCode(), directory);
    }
}

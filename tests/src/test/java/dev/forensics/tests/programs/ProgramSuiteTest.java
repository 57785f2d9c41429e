package dev.forensics.tests.programs;

import dev.forensics.tests.support.TestPrograms;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every program under tests/programs. -Dforensics.programs=TEXT picks those whose name contains the text. */
class ProgramSuiteTest {
    @TempDir
    Path directory;

    static Stream<String> programs() throws IOException {
        return TestPrograms.behaviours().stream()
                .filter(name -> name.contains(System.getProperty("forensics.programs", "")));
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
    @MethodSource("programs")
    void replaysWithoutEither(String program) throws IOException {
        RoundTrip.recordAndReplay(program, RoundTrip.Mode.TRAPPED_AND_UNTRACKED, directory);
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("programs")
    void runsObserved(String program) throws IOException {
        RoundTrip.observe(program, directory);
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("programs")
    void replaysWhatIsExactBetweenForcedSwitches(String program) throws IOException {
        RoundTrip.switchAtRandom(program, program.hashCode(), directory);
    }
}

package dev.forensics.tests.programs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.manifest.Manifest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A program that takes the register by which the agent finds its threads. */
class OwnGsTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({"call, EXACT", "instruction, EXACT", "instruction, OBSERVE"})
    void isObservedUntilItsExec(String way, RecordingMode mode) throws IOException {
        List<String> command = List.of(TestPrograms.build("fixtures/own_gs.c").toString(), way);
        RecordingOptions options = Recorded.whole().mode(mode);
        try (Recorded run = new Recorded(directory, options, command, "MIDPOINT=1").allowObserving()) {
            assertThat(run.awaitEnd()).as(run::stderr).isZero();
            Manifest manifest = run.seal();

            assertThat(run.stdout()).isEqualTo("before\nwith its own GS\nafter the exec\n");
            assertThat(run.warnings()).noneMatch(warning -> warning.contains("unrecorded"));
            assertThat(manifest.gaps()).isEmpty();
            if (mode == RecordingMode.EXACT) {
                assertThat(manifest.stretches())
                        .anyMatch(stretch ->
                                !stretch.isExact() && stretch.reason().equals("unsupported"));
                assertThat(Replayed.of(run.incident())
                                .assertExactStretchesFaithful()
                                .stdout())
                        .isEqualTo("before\nafter the exec\n");
            }
        }
    }
}

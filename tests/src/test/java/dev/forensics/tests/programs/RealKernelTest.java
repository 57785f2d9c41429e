package dev.forensics.tests.programs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.record.api.RecordingMode;
import dev.forensics.tests.support.Native;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.observed.ObservedEvent;
import dev.forensics.trace.observed.ObservedLog;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** In mode observe, nothing is hidden or changed for the sake of exactness. */
class RealKernelTest {
    @TempDir
    Path directory;

    private Recorded record(RecordingMode mode) throws IOException {
        List<String> command =
                List.of(TestPrograms.build("fixtures/real_kernel.c").toString());
        return new Recorded(directory, Recorded.whole().mode(mode).trapsBeforeRewrite(1), command, "MIDPOINT=1");
    }

    private String nativeOutput() throws IOException {
        Native.Result result = Native.run(
                directory, TestPrograms.build("fixtures/real_kernel.c").toString());
        assertThat(result.status()).as(result.output()).isZero();
        return result.output();
    }

    @Test
    void anObservedProgramSeesWhatItSeesNatively() throws IOException {
        try (Recorded run = record(RecordingMode.OBSERVE)) {
            assertThat(run.awaitEnd()).as(() -> run.stdout() + run.stderr()).isZero();
            assertThat(run.stdout()).isEqualTo(nativeOutput());
            assertThat(run.seal().gaps()).isEmpty();
            assertThat(run.warnings()).isEmpty();
        }
    }

    @Test
    void whatTheKernelWritesInPlaceIsLogged() throws IOException {
        List<String> command =
                List.of(TestPrograms.build("fixtures/input_shapes.c").toString());
        try (Recorded run = new Recorded(directory, Recorded.whole().mode(RecordingMode.OBSERVE), command)) {
            assertThat(run.awaitEnd()).as(run::stderr).isZero();
            run.seal();
            List<String> written = new ArrayList<>();
            try (IncidentFile file = IncidentFile.open(run.incident())) {
                for (ObservedEvent event : new ObservedLog(file).forwards(0, Long.MAX_VALUE)) {
                    if (event instanceof ObservedEvent.Call call) {
                        call.excerpts().stream()
                                .filter(excerpt -> excerpt.use() == ObservedEvent.Use.WRITTEN)
                                .forEach(excerpt -> written.add(StandardCharsets.ISO_8859_1
                                        .decode(excerpt.bytes())
                                        .toString()));
                    }
                }
            }
            assertThat(written)
                    .endsWith("plain", "scat", "tered", "mess", "age!", "one", "two", "cut ", "\13\0\0\0", "\1\0./");
        }
    }

    @Test
    void anExactOneIsToldThatTheyAreMissing() throws IOException {
        try (Recorded run = record(RecordingMode.EXACT)) {
            assertThat(run.awaitEnd()).as(() -> run.stdout() + run.stderr()).isZero();
            assertThat(run.stdout().lines())
                    .contains(
                            "rseq 0",
                            "protection-keys 0",
                            "vdso-getrandom 0",
                            "madv-free 0",
                            "batch 128",
                            "lock-cycle 0",
                            "userfaultfd 0");
            assertThat(nativeOutput()).contains("batch 200", "madv-free 1");
            run.seal();
            Replayed.of(run.incident()).assertFaithful();
        }
    }
}

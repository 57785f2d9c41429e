package dev.forensics.tests.programs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.record.api.RecordingMode;
import dev.forensics.tests.support.Native;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.TestPrograms;
import java.io.IOException;
import java.nio.file.Path;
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
                            "io-uring 0",
                            "aio 0",
                            "userfaultfd 0");
            assertThat(nativeOutput()).contains("batch 200", "madv-free 1");
            run.seal();
            Replayed.of(run.incident()).assertFaithful();
        }
    }
}

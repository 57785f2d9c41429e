package dev.forensics.tests.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.x86.cpu.CpuFeature;
import dev.forensics.x86.cpu.HostCpu;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a replay shows of several processes, and what a program is shown of the CPU. */
class SelectionTest {
    @TempDir
    Path directory;

    @Test
    void outputOfSeparateGroupsKeepsItsOrderAndOneProcessCanBePicked() throws IOException {
        try (Recorded run = new Recorded(
                directory,
                Recorded.whole(),
                List.of(TestPrograms.build("fixtures/takes_turns.c").toString()))) {
            assertThat(run.awaitEnd()).isZero();
            int child = run.seal().processes().get(1).pid();

            assertThat(Replayed.of(run.incident()).assertFaithful().stdout())
                    .isEqualTo(run.stdout())
                    .startsWith("parent 0\nchild 0\nparent 1\n");
            assertThat(Replayed.of(run.incident(), child, 0)
                            .assertFaithful()
                            .stdout()
                            .lines())
                    .hasSize(20)
                    .allMatch(line -> line.startsWith("child"));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void aBaselineHidesNewerFeatures(int level) throws IOException {
        boolean seesAvx2 = level == 3 && HostCpu.get().features().contains(CpuFeature.AVX2);
        List<String> command =
                List.of(TestPrograms.build("fixtures/cpu_features.c").toString());
        try (Recorded run = new Recorded(directory, Recorded.whole().cpuLevel(level), command)) {
            assertThat(run.awaitEnd()).isZero();
            Manifest manifest = run.seal();

            assertThat(run.stdout()).isEqualTo("avx2 " + (seesAvx2 ? 1 : 0) + "\navx512f 0\n");
            assertThat(manifest.host().cpuFeatures()).contains("sse4_2").doesNotContain("avx512f", "sha_ni");
            assertThat(manifest.host().cpuFeatures().contains("avx2")).isEqualTo(seesAvx2);
            Replayed.of(run.incident()).assertFaithful();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"instructions/cpuid.c", "instructions/random_device.cpp"})
    void mappedCodeNeedsNoCpuidFaulting(String program) throws IOException {
        List<String> command = List.of(TestPrograms.build(program).toString());
        try (Recorded run = new Recorded(
                directory, Recorded.whole().usesCpuidFaulting(false).trapsGeneratedCode(false), command)) {
            assertThat(run.awaitEnd()).isZero();
            run.seal();

            assertThat(Replayed.of(run.incident()).assertFaithful().stdout())
                    .isNotEmpty()
                    .isEqualTo(run.stdout());
        }
    }
}

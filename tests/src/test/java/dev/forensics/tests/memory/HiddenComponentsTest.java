package dev.forensics.tests.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.TestPrograms;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** XRSTOR faults on a CPU that lacks a component which the saved area names, so a baseline must name none. */
class HiddenComponentsTest {
    @Test
    void aBaselineHidesComponentsFromEveryQuestion(@TempDir Path directory) throws IOException {
        List<String> command =
                List.of(TestPrograms.build("fixtures/saved_components.c").toString());
        try (Recorded run = new Recorded(directory, Recorded.whole().cpuLevel(2), command)) {
            assertThat(run.awaitEnd()).as(run::stderr).isZero();
            assumeFalse(run.stdout().contains("unavailable"), run.stdout().strip());
            assertThat(run.stdout().lines()).containsExactly("avx 0", "xsavec 0", "cpuid 0", "arch_prctl 0", "kept 1");
            run.seal();
            assertThat(Replayed.of(run.incident()).assertFaithful().stdout()).isEqualTo(run.stdout());
        }
    }
}

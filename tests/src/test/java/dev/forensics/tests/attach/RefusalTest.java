package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.ProcFiles;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RefusalTest {
    @TempDir
    Path directory;

    static void assertRefused(Path directory, Target target, int pid, String reason) throws IOException {
        try (Attached attached = new Attached(directory)) {
            assertThatThrownBy(() -> attached.recorder.attach(pid))
                    .isInstanceOf(ForensicsException.class)
                    .hasMessageContaining(reason);
            assertThat(ProcFiles.text(pid, "maps")).doesNotContain("memfd:forensics");
            target.work();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "strict, strict mode",
        "amx, may use AMX",
        "address, where the agent goes",
        "headless, lost its first thread"
    })
    void namesTheReasonAndLeavesTheProcessAlone(String obstacle, String reason) throws IOException {
        try (Target target = new Target(directory, Target.fixture("obstacle"), obstacle)) {
            assumeFalse(target.nextLine().contains("unavailable"), "this host cannot set up the obstacle " + obstacle);
            int pid = target.pidOf("obstacle");
            target.await(
                    "its wait",
                    () -> ProcFiles.field(pid, "status", "State").contains(obstacle.equals("headless") ? "Z" : "S"));
            assertRefused(directory, target, pid, reason);
        }
    }

    /** The recorder lives on meanwhile, so only it can let go of the thread that did not stop. */
    @ParameterizedTest
    @CsvSource({"vfork, does not stop", "clone, shares its address space"})
    void aProcessWithAChildInItsMemoryCanBeAttachedOnceThatHasEnded(String kind, String reason) throws IOException {
        try (Target target = new Target(directory, Target.fixture("shares_memory"), kind)) {
            assertThat(target.nextLine()).isEqualTo("ready");
            int pid = target.pidOf("shares_memory");
            assertRefused(directory, target, pid, reason);
            AttachTest.recordAndReplay(directory, target, pid, "w");
        }
    }

    @Test
    void aProcessWhoseRestartableSequencesHaveTakenTheirFallbackIsExact() throws IOException {
        String withoutRseq = "GLIBC_TUNABLES=glibc.pthread.rseq=0";
        try (Target target = new Target(directory, "env", withoutRseq, Target.fixture("sequences"))) {
            assertThat(target.nextLine()).isEqualTo("unavailable");
            AttachTest.recordAndReplay(directory, target, target.pidOf("sequences"), "w");
        }
    }
}

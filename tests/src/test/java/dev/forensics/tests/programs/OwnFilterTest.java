package dev.forensics.tests.programs;

import static dev.forensics.tests.support.Capabilities.CAP_SYS_ADMIN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.tests.support.Capabilities;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.syscall.SyscallNumbers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Programs that install seccomp filters. Each checks that they bind it as they do natively. */
class OwnFilterTest {
    private static final boolean IS_LONG = System.getProperty("forensics.workloads") != null;

    @TempDir
    Path directory;

    @BeforeEach
    void assumeNoOtherFilter() {
        assumeTrue(
                ProcFiles.statusNumber((int) ProcessHandle.current().pid(), "Seccomp") == 0,
                "the tests run under a seccomp filter");
    }

    private Path part(String name) throws IOException {
        return Files.createDirectory(directory.resolve(name));
    }

    @ParameterizedTest
    @ValueSource(strings = {"actions", "threads", "allow_list", "beyond_agent"})
    void bindsAsNatively(String name) throws IOException {
        assumeTrue(
                !name.equals("allow_list") || Capabilities.has(CAP_SYS_ADMIN),
                "following a child under such a filter takes root");
        String program = "fixtures/filter_" + name + ".c";
        RoundTrip.runNatively(program, part("native"));
        RoundTrip.recordAndReplay(program, RoundTrip.Mode.REWRITTEN_AND_TRACKED, part("exact"));
        if (name.equals("beyond_agent")) {
            return;
        }
        RoundTrip.observe(program, part("observed"));
        if (IS_LONG) {
            RoundTrip.recordAndReplay(program, RoundTrip.Mode.TRAPPED_AND_UNTRACKED, part("trapped"));
            RoundTrip.switchAtRandom(program, name.hashCode(), part("switched"));
        }
    }

    /** The recorder's thread inherits the capabilities, and so cannot read the filter from the kernel. */
    @Test
    void anUnprivilegedRecorderFollowsAnExecUnderAFilter()
            throws IOException, InterruptedException, ExecutionException {
        String launcher = TestPrograms.build("fixtures/filtered.c").toString();
        List<String> command = List.of(launcher, "kill=" + SyscallNumbers.TIMER_CREATE, "--", "echo", "inside");
        Replayed replayed = Capabilities.without(1L << CAP_SYS_ADMIN, () -> {
            try (Recorded run = new Recorded(directory, Recorded.whole(), command)) {
                assertThat(run.awaitEnd()).isZero();
                run.seal();
                assertThat(run.warnings()).isEmpty();
                return Replayed.of(run.incident()).assertFaithful();
            }
        });
        assertThat(replayed.stdout()).isEqualTo("inside\n");
    }
}

package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.Kernel;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Inspection takes rights away from a program's code, and must always be able to give them back. */
class GeneratedCodeTest {
    @TempDir
    Path directory;

    private Target target;
    private int pid;

    @BeforeEach
    void start() throws IOException {
        target = new Target(directory, Target.fixture("generator"));
        assumeTrue(target.nextLine().equals("ready"), "needs RDRAND");
        pid = target.pidOf("generator");
    }

    @AfterEach
    void stop() {
        target.close();
    }

    private List<Long> writableCode() {
        return MapsEntry.parse(ProcFiles.bytes(pid, "maps")).stream()
                .filter(entry -> entry.isExecutable() && (entry.protection() & Kernel.PROT_WRITE) != 0)
                .map(MapsEntry::start)
                .toList();
    }

    @Test
    void isInspectedUnderAFilterThatAllowsItAndIsAsItWasAfterADetach() throws IOException {
        List<Long> before = writableCode();
        AttachTest.recordAndReplay(directory, target, pid, "rar");
        AttachTest.recordAndReplay(directory, target, pid, "r");
        assertThat(writableCode()).isNotEmpty().isEqualTo(before);
    }

    @Test
    void goesOnWithNoRecorder() throws IOException {
        List<Long> before = writableCode();
        try (Attached attached = new Attached(directory)) {
            attached.attach(pid);
            target.work();
            assertThat(writableCode()).isEmpty();
        }
        assertThat(target.ask('r')).startsWith("worked");
        assertThat(writableCode()).isEqualTo(before);
    }

    @Test
    void goesOnUnderAFilterThatKillsForNewCode() throws IOException {
        AttachTest.recordAndReplay(directory, target, pid, "kw");
        AttachTest.recordAndReplay(directory, target, pid, "w");
    }

    @Test
    void goesOnWhereTheKernelRefusesNewCode() throws IOException {
        try (Attached attached = new Attached(directory)) {
            attached.attach(pid);
            String answer = target.ask('m');
            assumeFalse(answer.contains("unavailable"), answer);
            assertThat(answer).startsWith("worked");
            attached.snapshotAndReplay();
        }
        AttachTest.recordAndReplay(directory, target, pid, "w");
    }
}

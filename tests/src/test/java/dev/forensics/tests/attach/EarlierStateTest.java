package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a process has set up before the attach, and no event shows. */
class EarlierStateTest {
    @TempDir
    Path directory;

    @ParameterizedTest(name = "{0}")
    @CsvSource({"guard, 'fault 1, rights 0, value 1'", "key, 'fault 4, rights 2, value 8'"})
    void goesOnWorkingAndReplays(String kind, String expected) throws IOException {
        try (Target target = new Target(directory, Target.fixture("guarded"), kind);
                Attached attached = new Attached(directory)) {
            assumeTrue(target.nextLine().equals("ready"), "this host has no " + kind + " pages");
            int pid = target.pidOf("guarded");
            attached.attach(pid);
            assertThat(target.ask('x')).isEqualTo(expected);
            assertThat(attached.replayAnswers(target, pid)).isEqualTo(expected + "\n");
        }
    }

    @Test
    void writesToAMappedFileAfterTheDetachAreNoOutsideChange() throws IOException {
        try (Target target = new Target(directory, Target.fixture("writes_own_mapping"));
                Attached attached = new Attached(directory)) {
            assertThat(target.nextLine()).isEqualTo("ready");
            attached.attach(target.pidOf("writes_own_mapp"));
            target.await("writes", () -> attached.recorder.status().events() > 10);
            attached.snapshotAndReplay();
        }
    }

    @Test
    void anEarlierRecordingMakesNoGroupOfSeparateProcesses() throws IOException {
        try (Target one = new Target(directory, Target.fixture("steady"));
                Target other = new Target(directory, Target.fixture("steady"));
                Attached attached = new Attached(directory)) {
            assertThat(List.of(one.nextLine(), other.nextLine())).containsOnly("ready");
            List<Integer> pids = List.of(one.pidOf("steady"), other.pidOf("steady"));
            for (int round = 0; round < 2; round++) {
                attached.recorder.together(() -> pids.forEach(attached.recorder::attach));
                attached.awaitRecording();
                assertThat(attached.recorder.status().modes().exactGroups()).isEqualTo(2);
                attached.recorder.detach();
            }
        }
    }

    @Test
    void anOpenMemoryFileReplays() throws IOException {
        try (Target target = new Target(directory, Target.fixture("patches_itself"))) {
            assertThat(target.nextLine()).isEqualTo("ready");
            AttachTest.recordAndReplay(directory, target, target.pidOf("patches_itself"), "ab");
        }
    }
}

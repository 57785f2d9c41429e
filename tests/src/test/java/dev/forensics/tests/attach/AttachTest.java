package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.PidHandle;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.tests.support.Native;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** steady.c fails if a wait ends with EINTR or a register changes, so every answer from it is a check. */
class AttachTest {
    @TempDir
    Path directory;

    static void recordAndReplay(Path directory, Target target, int pid, String commands) throws IOException {
        try (Attached attached = new Attached(directory)) {
            attached.attach(pid);
            StringBuilder answers = new StringBuilder();
            for (char command : commands.toCharArray()) {
                answers.append(target.ask(command)).append('\n');
            }
            assertThat(answers).doesNotContain("failed");
            assertThat(attached.replayAnswers(target, pid)).isEqualTo(answers.toString());
        }
    }

    private static List<List<String>> dispositionsOf(int pid) {
        return List.of(ProcFiles.field(pid, "status", "SigCgt"), ProcFiles.field(pid, "status", "SigIgn"));
    }

    /** With dispatch still on and the handler for SIGSYS gone, the first call would kill it. */
    @Test
    void detachLeavesTheProcessAsItWasAndReadyForAnotherAttach() throws IOException {
        try (Target target = new Target(directory, Target.fixture("steady"))) {
            assertThat(target.nextLine()).isEqualTo("ready");
            int pid = target.pidOf("steady");
            target.work();
            target.ask('f');
            String before = target.ask('s');
            List<List<String>> signals = dispositionsOf(pid);
            List<Integer> descriptors = ProcFiles.descriptors(pid);
            for (int round = 0; round < 3; round++) {
                recordAndReplay(directory, target, pid, "wfw");
                target.work();
                assertThat(target.ask('s')).isEqualTo(before);
                assertThat(dispositionsOf(pid)).isEqualTo(signals);
                assertThat(ProcFiles.descriptors(pid)).isEqualTo(descriptors);
                assertThat(ProcFiles.text(pid, "timers")).isEmpty();
            }
        }
    }

    @Test
    void attachesToThreadsThatComputeOrReadClocks() throws IOException {
        try (Target target = new Target(directory, Target.fixture("steady"), "spin")) {
            assertThat(target.nextLine()).isEqualTo("ready");
            recordAndReplay(directory, target, target.pidOf("steady"), "s");
            target.work();
        }
    }

    @Test
    void aStoppedProcessStaysStoppedAndIsRecordedOnceItGoesOn() throws IOException {
        try (Target target = new Target(directory, Target.fixture("steady"));
                Attached attached = new Attached(directory)) {
            assertThat(target.nextLine()).isEqualTo("ready");
            int pid = target.pidOf("steady");
            target.work();
            try (PidHandle process = PidHandle.open(pid)) {
                process.signal(Signals.SIGSTOP);
                target.await("the stop", () -> isStopped(pid));
                // A process that is still stopped at its first checkpoint would begin observed.
                attached.recorder.together(() -> {
                    attached.recorder.attach(pid);
                    target.await("the stop to be back", () -> isStopped(pid));
                    process.signal(Signals.SIGCONT);
                });
            }
            attached.awaitRecording();
            String answer = target.work();
            assertThat(attached.replayAnswers(target, pid)).isEqualTo(answer + "\n");
        }
    }

    private static boolean isStopped(int pid) {
        return ProcFiles.threads(pid).stream()
                .allMatch(tid -> ProcFiles.field(tid, "status", "State").contains("T"));
    }

    @Test
    void followsForkAndExecInOtherNamespaces() throws IOException {
        assumeTrue(
                Native.run(directory, "unshare", "-Urmpf", "--mount-proc", "true")
                                .status()
                        == 0,
                "needs user namespaces");
        // The program's file exists only in its own mount namespace.
        String script = "mkdir own && mount -t tmpfs none own && cp \"$0\" own && exec own/steady";
        try (Target target = new Target(
                directory, "unshare", "-Urmpf", "--mount-proc", "sh", "-c", script, Target.fixture("steady"))) {
            assertThat(target.nextLine()).isEqualTo("ready");
            int pid = target.pidOf("steady");
            assertThat(ProcFiles.statusNumber(pid, "NSpid")).isEqualTo(1);
            recordAndReplay(directory, target, pid, "wfwf");
            target.work();
        }
    }

    @Test
    void attachesAndDetachesWhileThreadsComeAndGo() throws IOException {
        try (Target target = new Target(directory, Target.fixture("steady"));
                Attached attached = new Attached(directory)) {
            assertThat(target.nextLine()).isEqualTo("ready");
            int pid = target.pidOf("steady");
            int rounds = Integer.getInteger("forensics.attach.rounds", 8);
            for (int round = 0; round < rounds; round++) {
                for (int command = 0; command < 30; command++) {
                    target.send('w');
                }
                attached.attach(pid);
                attached.recorder.detach();
                for (int command = 0; command < 30; command++) {
                    assertThat(target.nextLine()).startsWith("worked");
                }
            }
            recordAndReplay(directory, target, pid, "rw");
        }
    }
}

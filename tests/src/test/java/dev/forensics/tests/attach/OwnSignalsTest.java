package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.proc.ProcFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No signal of the agent or the recorder reaches a program. */
class OwnSignalsTest {
    @TempDir
    Path directory;

    private void attachAndDetachTwice(Target target, int pid) throws IOException {
        try (Attached attached = new Attached(directory)) {
            for (int round = 0; round < 2; round++) {
                attached.attach(pid);
                target.work();
                target.awaitRest(pid);
                attached.recorder.detach();
                target.work();
            }
        }
    }

    /** They take every signal and pass it on to their child. */
    @ParameterizedTest
    @ValueSource(strings = {"tini", "dumb-init"})
    void anInitProgramPassesNothingOn(String init) throws IOException {
        String[] command = {"env", "TINI_SUBREAPER=1", init, "--", Target.fixture("obstacle"), "none"};
        try (Target target = new Target(directory, command)) {
            assertThat(target.nextLine()).isEqualTo("ready");
            attachAndDetachTwice(target, target.pidOf(init));
        }
    }

    /** At the limit a signal loses the information that tells who sent it. */
    @ParameterizedTest
    @ValueSource(strings = {"1000", "0"})
    void noWayOfTakingSignalsFindsOne(String queueLimit) throws IOException {
        try (Target target =
                new Target(directory, "prlimit", "--sigpending=" + queueLimit, Target.fixture("signal_taker"))) {
            assertThat(target.nextLine()).isEqualTo("ready");
            attachAndDetachTwice(target, target.pidOf("signal_taker"));
        }
    }

    /** With a tracer on each thread the recorder cannot wake them, and the first to leave has to, with a signal. */
    @ParameterizedTest
    @ValueSource(strings = {"1000", "0"})
    void theAgentsLastResortIsHiddenToo(String queueLimit) throws IOException {
        try (Target target = new Target(
                        directory, "prlimit", "--sigpending=" + queueLimit, Target.fixture("signal_taker"), "traced");
                Attached attached = new Attached(directory)) {
            assertThat(target.nextLine()).isEqualTo("ready");
            int pid = target.pidOf("signal_taker");
            attached.attach(pid);
            List<Integer> takers =
                    ProcFiles.threads(pid).stream().filter(tid -> tid != pid).toList();
            List<String> command = new ArrayList<>(List.of("strace", "-o", "/dev/null"));
            takers.forEach(tid -> command.add("-p" + tid));
            try (Target tracer = new Target(directory, command.toArray(String[]::new))) {
                tracer.await(
                        "the tracer",
                        () -> tracer.output().contains("not permitted")
                                || takers.stream().allMatch(tid -> ProcFiles.statusNumber(tid, "TracerPid") != 0));
                target.awaitRest(pid);
                attached.recorder.detach();
                target.work();
            }
        }
    }

    @Test
    void noneIsLeftPendingOverAnExec() throws IOException {
        try (Target target = new Target(directory, Target.fixture("signal_taker"));
                Attached attached = new Attached(directory)) {
            assertThat(target.nextLine()).isEqualTo("ready");
            attached.attach(target.pidOf("signal_taker"));
            assertThat(target.ask('e')).isEqualTo("ready");
            target.work();
            attached.recorder.detach();
            assertThat(target.ask('e')).isEqualTo("ready");
            target.work();
        }
    }
}

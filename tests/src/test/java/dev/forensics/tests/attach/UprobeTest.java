package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.forensics.tests.support.Replayed;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** probed.c answers only if its functions still work and its probes have counted every call. */
class UprobeTest {
    @TempDir
    Path directory;

    private static void setProbes(Target target) throws IOException {
        String answer = target.ask('p');
        assumeFalse(answer.contains("unavailable"), "needs uprobes, and the privilege to set them");
        assertThat(answer).isEqualTo("worked");
    }

    @ParameterizedTest
    @ValueSource(strings = {"e", "r", "n"})
    void probesComeAndGoDuringARecording(String kinds) throws IOException {
        try (Target target = new Target(directory, Target.fixture("probed"), kinds);
                Attached attached = new Attached(directory)) {
            assertThat(target.nextLine()).isEqualTo("ready");
            int pid = target.pidOf("probed");
            attached.attach(pid);
            target.work();
            setProbes(target);
            for (char command : "wwxw".toCharArray()) {
                target.awaitRest(pid);
                attached.recorder.checkpoint();
                assertThat(target.ask(command)).isEqualTo("worked");
            }
            assertThat(attached.recorder.status().gaps()).isZero();
            assertThat(attached.replayAnswers(target, pid)).isEqualTo("worked\n".repeat(6));
            target.work();
        }
    }

    @ParameterizedTest
    @CsvSource({"e, 0", "r, 1"})
    void aThreadIsPreemptedInAProbedFunction(String kinds, int interruptions) throws IOException {
        try (Target target = new Target(directory, Target.fixture("probed"), kinds);
                Attached attached = new Attached(directory)) {
            assertThat(target.nextLine()).isEqualTo("ready");
            int pid = target.pidOf("probed");
            attached.attach(pid);
            setProbes(target);
            assertThat(target.ask('s')).isEqualTo("worked");
            attached.awaitRecording();
            String answer = target.work();
            target.awaitInput(pid);
            Replayed replayed = Replayed.of(attached.snapshot());
            assertThat(replayed.result().divergences()).isEmpty();
            assertThat(replayed.result().gaps() + replayed.result().observedStretches())
                    .isLessThanOrEqualTo(interruptions);
            assertThat(replayed.stdout()).endsWith(answer + "\n");
        }
    }

    @Test
    void probesOutlastAnAttachAndADetach() throws IOException {
        try (Target target = new Target(directory, Target.fixture("probed"), "ern")) {
            assertThat(target.nextLine()).isEqualTo("ready");
            setProbes(target);
            AttachTest.recordAndReplay(directory, target, target.pidOf("probed"), "ww");
            target.work();
            assertThat(target.ask('x')).isEqualTo("worked");
        }
    }
}

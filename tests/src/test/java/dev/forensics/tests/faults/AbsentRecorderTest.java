package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forensics.agent.Abi;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.record.ServiceRecorder;
import dev.forensics.tests.support.Replayed;
import dev.forensics.trace.incident.IncidentTarget;
import dev.forensics.trace.manifest.Manifest.End;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.Manifest.Trigger;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a service does while its recorder is frozen or gone. */
@Timeout(300)
class AbsentRecorderTest {
    @TempDir
    Path directory;

    @Test
    void programsStartedWhileItIsFrozenArePickedUp() throws IOException {
        try (Stage stage = new Stage(directory, Stage.brieflyPatient())) {
            stage.freezeRecorder();
            int child = (int) stage.puppet.ask("spawn", 0);
            stage.puppet.check("exec", 5);
            stage.thawRecorder();
            stage.awaitEndOf(stage.puppet.pid);
            assertThat(stage.assertResumes(stage.puppet.pid, child).observedBecause())
                    .contains("recorder_silent");
        }
    }

    @Test
    void aProgramThatCameAndWentUnseenIsNotTakenForKilled() throws Exception {
        try (Stage stage = new Stage(directory, Stage.brieflyPatient())) {
            stage.freezeRecorder();
            stage.puppet.check("exec", 5);
            stage.puppet.process.getOutputStream().close();
            assertThat(stage.puppet.process.waitFor()).isZero();
            stage.thawRecorder();
            stage.awaitEndOf(stage.puppet.pid);
            assertThat(stage.ended).allMatch(process -> process.end().kind().equals(End.UNRECORDED));
        }
    }

    @Test
    void programsStartedWhileItIsGoneArePickedUp() throws IOException {
        try (Stage stage = new Stage(directory, Stage.unhurried())) {
            stage.puppet.check("work", 2);
            stage.endRecorder();
            int child = (int) stage.puppet.ask("spawn", 0);
            stage.puppet.check("forks", 200);
            stage.puppet.check("execs", 20);
            assertThat(stage.restartRecorder()).isTrue();
            assertThat(stage.assertResumes(stage.puppet.pid, child).gapCauses()).contains("recorder_restarted");
        }
    }

    @Test
    void crashOfChildThatItNeverSawIsReported() throws IOException {
        try (Stage stage = new Stage(directory, Stage.unhurried())) {
            stage.endRecorder();
            assertThat(stage.puppet.ask("crash-child", 0)).isEqualTo(128 + Signals.SIGSEGV);
            assertThat(stage.restartRecorder()).isTrue();
            ProcessInfo crashed = stage.awaitEndBy(Signals.SIGSEGV);
            stage.awaitRecording(stage.puppet.pid);
            assertThat(crashed.parentPid()).isEqualTo(stage.puppet.pid);
            assertThat(stage.seal(new Trigger(End.SIGNAL, crashed.serial()))
                            .replayed()
                            .result()
                            .endReplayed())
                    .isFalse();
        }
    }

    @Test
    void crashGoesAheadAndTheRingCanBeSealed() throws Exception {
        try (Stage stage = new Stage(directory, Stage.unhurried())) {
            stage.puppet.printForTheRecord(4242);
            stage.recorder.checkpoint();
            stage.endRecorder();
            stage.puppet.tell("crash", 0);
            assertThat(stage.puppet.process.waitFor()).isEqualTo(128 + Signals.SIGSEGV);
            Path incident = directory.resolve("left.incident");
            ServiceRecorder.sealLeftRing(Stage.NAME, stage.ring(), IncidentTarget.plain(incident), Trigger.SNAPSHOT);
            Replayed replayed = Replayed.of(incident);
            assertThat(replayed.result().divergences()).isEmpty();
            assertThat(replayed.stdout()).contains("4242\n");
        }
    }

    /** Another version differs in the arena's number, and another build at least in some byte of its code. */
    @ParameterizedTest
    @ValueSource(longs = {Abi.ARENA_START + Abi.ARENA_AT_VERSION, Abi.TEXT_START + Abi.TEXT_BYTES - Integer.BYTES})
    void agentOfAnotherVersionStaysDormant(long difference) throws IOException {
        try (Stage stage = new Stage(directory, Stage.unhurried())) {
            stage.puppet.check("work", 2);
            stage.endRecorder();
            setWord(stage.puppet.pid, difference);
            assertThat(stage.restartRecorder()).isFalse();
            assertThatThrownBy(() -> stage.recorder.attach(stage.puppet.pid))
                    .hasMessageContaining("already has an agent");
            stage.puppet.check("read", 100);
            stage.puppet.check("forks", 20);
            stage.puppet.check("threads", 5);
            stage.puppet.check("exec", 6);
            stage.recorder.attach(stage.puppet.pid);
            stage.assertResumes(stage.puppet.pid);
        }
    }

    private static void setWord(int pid, long address) {
        try (ProcessMemory memory = ProcessMemory.open(pid)) {
            assertThat(memory.writeInt(address, Abi.AGENT_VERSION + 1)).isTrue();
        }
    }
}

package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.abi.Signals;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.End;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.Manifest.Trigger;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A recorder takes over the agents of one that had the same settings, or others. */
@Timeout(300)
class AdoptionTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({"AUTO,AUTO", "AUTO,EXACT", "AUTO,OBSERVE", "EXACT,AUTO", "EXACT,OBSERVE", "OBSERVE,OBSERVE"})
    void theNewModeHolds(RecordingMode first, RecordingMode second) throws IOException {
        try (Stage stage = new Stage(directory, Stage.unhurried().mode(first))) {
            stage.endRecorder();
            stage.puppet.check("forks", 3);
            assertThat(stage.restartRecorder(Stage.unhurried().mode(second))).isTrue();
            stage.awaitRecording(stage.puppet.pid);
            if (second != RecordingMode.OBSERVE) {
                stage.assertResumes(stage.puppet.pid);
                return;
            }
            assertObservedToItsCrash(stage);
        }
    }

    private static void assertObservedToItsCrash(Stage stage) throws IOException {
        long sinceNs = System.nanoTime();
        stage.puppet.printForTheRecord(1);
        stage.puppet.tell("crash", 0);
        ProcessInfo crashed = stage.awaitEndBy(Signals.SIGSEGV);
        assertThat(crashed.end().isObserved()).isTrue();
        Manifest manifest = stage.recorder.seal(
                stage.ring().resolveSibling("crash.incident"), new Trigger(End.SIGNAL, crashed.serial()));
        assertThat(manifest.checkpoints())
                .anyMatch(checkpoint -> checkpoint.observed()
                        && checkpoint.timeNs() > sinceNs
                        && checkpoint.reason().equals("final"));
    }

    /** It has seen the real kernel and CPU. */
    @Test
    void aProcessFromModeObserveIsExactOnlyAfterAnExec() throws IOException {
        try (Stage stage = new Stage(directory, Stage.unhurried().mode(RecordingMode.OBSERVE))) {
            stage.endRecorder();
            assertThat(stage.restartRecorder(Stage.unhurried().mode(RecordingMode.AUTO)))
                    .isTrue();
            Waiting.until("the recording", stage.recorder::status, status -> !status.inGap());
            stage.recorder.checkpoint();
            assertThat(stage.recorder.status().modes().observedGroups()).isOne();
            stage.puppet.check("exec", 1);
            stage.assertResumes(stage.puppet.pid);
        }
    }

    @Test
    void theNewBudgetHolds() throws IOException {
        try (Stage stage = new Stage(directory, Stage.unhurried())) {
            stage.endRecorder();
            assertThat(stage.restartRecorder(Stage.unhurried().mode(RecordingMode.AUTO)))
                    .isTrue();
            stage.awaitRecording(stage.puppet.pid);
            stage.switches.clear();
            stage.puppet.check("contend", 3);
            stage.awaitObserving(ObserveReason.TOKEN_BUDGET);
        }
    }

    /** Under the first limit the fork would outlast the test. */
    @Test
    void theNewStallLimitHolds() throws IOException {
        try (Stage stage = new Stage(directory, Stage.unhurried().stallLimit(Duration.ofHours(1)))) {
            stage.endRecorder();
            assertThat(stage.restartRecorder(Stage.brieflyPatient())).isTrue();
            stage.awaitRecording(stage.puppet.pid);
            stage.freezeRecorder();
            stage.puppet.check("forks", 1);
        }
    }
}

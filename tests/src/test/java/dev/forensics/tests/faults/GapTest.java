package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.cli.report.Reports;
import dev.forensics.linux.abi.Signals;
import dev.forensics.record.api.GapCause;
import dev.forensics.record.api.RecorderStatus;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.report.Report;
import dev.forensics.trace.manifest.Manifest.End;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.Manifest.Trigger;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Only a missing recorder or storage costs a gap, and the recording resumes. */
@Timeout(300)
class GapTest {
    private static final int MOST_ROUNDS_OF_EXECS = 20;

    @TempDir
    Path directory;

    private interface Work {
        void run() throws IOException;
    }

    /** Suspending the thread that writes the ring is what a disk that does not answer does to it. */
    @SuppressWarnings("removal")
    private static void whileTheDiskHangs(Stage stage, Work work) throws IOException {
        stage.seal(Trigger.SNAPSHOT);
        Thread writer = Waiting.threadNamed("ring " + Stage.NAME);
        Waiting.until("an idle writer", writer::getState, Thread.State.WAITING::equals);
        writer.suspend();
        try {
            stage.puppet.check("read", 200);
            stage.puppet.check("forks", 20);
            // Their checkpoints fill the writer's queue, but a recorder that is late misses some.
            for (int round = 0;
                    round < MOST_ROUNDS_OF_EXECS && !stage.recorder.status().inGap();
                    round++) {
                stage.puppet.check("execs", 100);
            }
            Waiting.until("a gap", stage.recorder::status, RecorderStatus::inGap);
            work.run();
        } finally {
            writer.resume();
        }
    }

    @Test
    void diskThatHangs() throws IOException {
        try (Stage stage = new Stage(directory, Stage.brieflyPatient())) {
            whileTheDiskHangs(stage, () -> {});
            assertThat(stage.assertResumes(stage.puppet.pid).gapCauses()).contains("storage");
        }
    }

    @Test
    void theReportOfACrashInAGapSaysSoAndBlamesNothing() throws IOException {
        try (Stage stage = new Stage(directory, Stage.brieflyPatient())) {
            whileTheDiskHangs(stage, () -> {
                stage.awaitGap(GapCause.STORAGE);
                stage.puppet.tell("crash", 1);
                stage.awaitEndOf(stage.puppet.pid);
            });
            ProcessInfo crashed = stage.awaitEndBy(Signals.SIGSEGV);
            assertThat(crashed.end().inGap()).isTrue();
            Path incident =
                    stage.seal(new Trigger(End.SIGNAL, crashed.serial())).file();
            Report report = Reports.investigate(incident, 0, List.of(), Duration.ofMinutes(4))
                    .report();
            assertThat(report.mode()).isEqualTo("gap");
            assertThat(report.warnings()).anyMatch(warning -> warning.contains("has a gap (storage)"));
            assertThat(report.trailEnd()).contains("ended in a gap");
            assertThat(report.trail()).isEmpty();
            assertThat(report.culprit()).isNull();
            assertThat(report.threads()).extracting(Report.ThreadState::tid).containsExactly(stage.puppet.pid);
        }
    }

    @Test
    void eventsLostWhileTheRecorderWasAway() throws IOException {
        try (Stage stage = new Stage(directory, Stage.brieflyPatient().arenaBytes(1 << 20))) {
            stage.freezeRecorder();
            stage.puppet.check("read", 2);
            LockSupport.parkNanos(1_100_000_000);
            for (int number = 0; number < 5000; number++) {
                stage.puppet.check("echo", number);
            }
            stage.thawRecorder();
            assertThat(stage.assertResumes(stage.puppet.pid).gapCauses()).contains("recorder_silent");
        }
    }

    @Test
    void aDamagedArenaIsNamedAlsoWhileObserved() throws IOException {
        try (Stage stage = new Stage(directory, Stage.unhurried().mode(RecordingMode.OBSERVE))) {
            stage.puppet.check("overwrite", 1);
            stage.awaitGap(GapCause.ARENA_DAMAGED);
            assertThat(stage.recorder.status().gaps()).isOne();
            Path incident = directory.resolve("damaged.incident");
            assertThat(stage.recorder.seal(incident, Trigger.SNAPSHOT).gaps())
                    .anyMatch(gap -> gap.cause().equals("arena_damaged"));
        }
    }
}

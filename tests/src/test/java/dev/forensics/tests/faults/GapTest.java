package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.record.api.GapCause;
import dev.forensics.record.api.RecorderStatus;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.checkpoint.ProcessImage;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest.End;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.Manifest.Trigger;
import dev.forensics.x86.cpu.Registers;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Each of these costs a marked gap, and the recording resumes. */
@Timeout(300)
class GapTest {
    @TempDir
    Path directory;

    @Test
    void stoppedTokenHolder() throws IOException {
        try (Stage stage = new Stage(directory, new RecordingOptions())) {
            int holder = (int) stage.puppet.ask("holder", 0);
            stage.awaitRecording(stage.puppet.pid, holder);
            Waiting.until(
                    "a stop while it has the token",
                    () -> {
                        Waiting.signal(holder, Signals.SIGCONT);
                        LockSupport.parkNanos(20_000_000);
                        Waiting.stop(holder);
                        stage.puppet.check("echo", 1);
                        return stage.recorder.status();
                    },
                    RecorderStatus::inGap);
            stage.awaitGap(GapCause.TOKEN_STUCK);
            long waitedNs = stage.recorder.status().tokenWaitNs();
            for (int i = 0; i < 30; i++) {
                stage.puppet.check("echo", i);
                LockSupport.parkNanos(20_000_000);
            }
            assertThat(stage.recorder.status().tokenWaitNs())
                    .as("waits while the holder stays stopped")
                    .isEqualTo(waitedNs);
            Waiting.signal(holder, Signals.SIGCONT);
            assertThat(stage.assertResumes(stage.puppet.pid, holder).gapCauses())
                    .contains("token_stuck");
        }
    }

    @Test
    void fullArena() throws IOException {
        try (Stage stage = new Stage(directory, new RecordingOptions().arenaBytes(1 << 20))) {
            stage.puppet.check("read", 0);
            stage.freezeRecorder();
            stage.puppet.check("read", 2);
            stage.thawRecorder();
            stage.awaitGap(GapCause.BUFFER_FULL);
            assertThat(stage.assertResumes(stage.puppet.pid).gapCauses()).contains("buffer_full");
        }
    }

    /** Suspending the thread that writes the ring is what a disk that does not answer does to it. */
    @Test
    @SuppressWarnings("removal")
    void diskThatHangs() throws IOException {
        try (Stage stage = new Stage(directory, new RecordingOptions())) {
            stage.seal(Trigger.SNAPSHOT);
            Thread writer = Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getName().equals("ring " + Stage.NAME))
                    .findFirst()
                    .orElseThrow();
            Waiting.until("an idle writer", writer::getState, Thread.State.WAITING::equals);
            writer.suspend();
            try {
                stage.puppet.check("read", 200);
                stage.puppet.check("forks", 20);
                Waiting.until("a gap", stage.recorder::status, RecorderStatus::inGap);
            } finally {
                writer.resume();
            }
            assertThat(stage.assertResumes(stage.puppet.pid).gapCauses()).containsAnyOf("buffer_full", "storage");
        }
    }

    private static void exceedTokenBudget(Stage stage) throws IOException {
        stage.puppet.check("contend", 3);
        stage.awaitGap(GapCause.TOKEN_BUDGET);
        stage.puppet.check("contend", 0);
    }

    @Test
    void tokenWaitBudget() throws IOException {
        try (Stage stage = new Stage(directory, new RecordingOptions().tokenWaitBudget(0.5))) {
            exceedTokenBudget(stage);
            assertThat(stage.recorder.status().problem()).contains("token-wait-budget");
            assertThat(stage.seal(Trigger.SNAPSHOT).gapCauses()).contains("token_budget");
            stage.recorder.detach();
            stage.puppet.check("echo", 2);
        }
    }

    @Test
    void aDamagedArenaIsNamedAlsoDuringAnotherGap() throws IOException {
        try (Stage stage = new Stage(directory, new RecordingOptions().tokenWaitBudget(0.5))) {
            exceedTokenBudget(stage);
            long gaps = stage.recorder.status().gaps();
            stage.puppet.check("overwrite", 1);
            stage.awaitGap(GapCause.ARENA_DAMAGED);
            assertThat(stage.recorder.status().gaps()).isEqualTo(gaps).isEqualTo(stage.gaps.size());
            Path incident = directory.resolve("damaged.incident");
            assertThat(stage.recorder.seal(incident, Trigger.SNAPSHOT).gaps())
                    .anyMatch(gap -> gap.cause().equals("arena_damaged"));
        }
    }

    @Test
    void crashInGapLeavesTheEarlierSegmentsAndTheFinalRegisters() throws IOException {
        RecordingOptions options = new RecordingOptions()
                .tokenWaitBudget(0.5)
                .window(Duration.ofSeconds(2))
                .checkpointInterval(Duration.ofMillis(500));
        try (Stage stage = new Stage(directory, options)) {
            exceedTokenBudget(stage);
            long windowNs = stage.recorder.status().windowNs();
            Waiting.until(
                    "a gap longer than the window",
                    stage.recorder::status,
                    status -> status.windowNs() > windowNs + 2_600_000_000L);
            stage.puppet.tell("crash", 123_456);
            ProcessInfo crashed = stage.awaitEndBy(Signals.SIGSEGV);
            Stage.Sealed sealed = stage.seal(new Trigger(End.SIGNAL, crashed.serial()));

            assertThat(sealed.replayed().result().endReplayed()).isFalse();
            assertThat(sealed.replayed().result().events()).isGreaterThan(1000);
            assertThat(sealed.replayed().result().end().pc()).isNotZero();
            assertThat(lastCheckpoint(sealed.file()).processes().get(0).threads())
                    .filteredOn(thread -> thread.tid() == stage.puppet.pid)
                    .singleElement()
                    .satisfies(thread -> assertThat(thread.registers().pc())
                            .isEqualTo(crashed.end().pc()))
                    .satisfies(thread ->
                            assertThat(thread.registers().get(Registers.RBX)).isEqualTo(123_456));
            assertThat(topOfLastStack(sealed.file(), stage.puppet.pid)).isEqualTo(123_456);
        }
    }

    private static ChunkRef lastCheckpointChunk(IncidentFile file) {
        return file.chunks().stream()
                .filter(chunk -> chunk.kind() == ChunkKind.CHECKPOINT)
                .reduce((earlier, later) -> later)
                .orElseThrow();
    }

    private static Checkpoint lastCheckpoint(Path incident) {
        try (IncidentFile file = IncidentFile.open(incident)) {
            return Checkpoint.decode(file.read(lastCheckpointChunk(file)));
        }
    }

    private static long topOfLastStack(Path incident, int tid) {
        ProcessImage process = lastCheckpoint(incident).processes().get(0);
        long top = process.threads().stream()
                .filter(thread -> thread.tid() == tid)
                .findFirst()
                .orElseThrow()
                .registers()
                .get(Registers.RSP);
        long[] page = {Kernel.pageStart(top), Kernel.pageEnd(top + 1)};
        ByteBuffer content = ProcessMemory.littleEndian(Kernel.PAGE_BYTES);
        try (IncidentFile file = IncidentFile.open(incident)) {
            file.pages(process.space(), lastCheckpointChunk(file).index())
                    .forEach(page, (address, data, offset, count) -> content.put(0, data, offset, Kernel.PAGE_BYTES));
        }
        return content.getLong((int) (top - page[0]));
    }
}

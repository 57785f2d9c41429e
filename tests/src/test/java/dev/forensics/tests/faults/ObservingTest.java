package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.cli.report.Reports;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.checkpoint.ProcessImage;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.End;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.Manifest.Trigger;
import dev.forensics.trace.observed.ObservedEvent;
import dev.forensics.trace.observed.ObservedLog;
import dev.forensics.x86.cpu.Registers;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What ends exactness costs no gap: the service is observed, and exactness returns when it can. */
@Timeout(300)
class ObservingTest {
    @TempDir
    Path directory;

    @Test
    void stoppedTokenHolder() throws IOException {
        try (Stage stage = new Stage(directory, Stage.brieflyPatient())) {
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
                    status ->
                            status.modes().observedGroups() > 0 && stage.switches.contains(ObserveReason.TOKEN_STUCK));
            // The wait that ended exactness is counted by the time of the next answer.
            stage.puppet.check("echo", 1);
            long waitedNs = stage.recorder.status().tokenWaitNs();
            for (int i = 0; i < 30; i++) {
                stage.puppet.check("echo", i);
                LockSupport.parkNanos(20_000_000);
            }
            assertThat(stage.recorder.status().tokenWaitNs())
                    .as("waits while the holder stays stopped")
                    .isEqualTo(waitedNs);
            Waiting.signal(holder, Signals.SIGCONT);
            assertThat(stage.assertResumes(stage.puppet.pid, holder).observedBecause())
                    .contains("token_stuck");
        }
    }

    @Test
    void aCheckpointSaysThatItLacksAThreadWhichDidNotStop() throws IOException {
        try (Stage stage = new Stage(
                directory, Stage.unhurried().mode(RecordingMode.OBSERVE).checkpointInterval(Duration.ofHours(1)))) {
            int spinner = (int) stage.puppet.ask("spinner", 0);
            stage.awaitRecording(stage.puppet.pid, spinner);
            Path incident = directory.resolve("lacking.incident");
            Waiting.until(
                    "the spinning",
                    () -> ProcessHandle.of(spinner)
                            .orElseThrow()
                            .info()
                            .totalCpuDuration()
                            .orElseThrow(),
                    used -> used.toMillis() > 100);
            Waiting.stop(spinner);
            stage.puppet.tell("crash", 1);
            ProcessInfo crashed = stage.awaitEndBy(Signals.SIGSEGV);
            Manifest manifest = stage.recorder.seal(incident, new Trigger(End.SIGNAL, crashed.serial()));
            assertThat(manifest.checkpoints())
                    .filteredOn(checkpoint -> checkpoint.reason().equals("final"))
                    .extracting(Manifest.CheckpointInfo::missingThreads)
                    .containsExactly(1);
            assertThat(manifest.checkpoints().get(0).missingThreads()).isZero();
            assertThat(Reports.investigate(incident, 0, List.of(), Duration.ofMinutes(4))
                            .report()
                            .warnings())
                    .contains("the checkpoint leaves out 1 thread that had not stopped in time");
        }
    }

    @Test
    void fullArena() throws IOException {
        try (Stage stage = new Stage(directory, Stage.brieflyPatient().arenaBytes(1 << 20))) {
            stage.puppet.check("read", 0);
            stage.freezeRecorder();
            stage.puppet.check("read", 2);
            stage.thawRecorder();
            stage.awaitObserving(ObserveReason.BUFFER_FULL);
            assertThat(stage.assertResumes(stage.puppet.pid).observedBecause()).contains("buffer_full");
        }
    }

    private static RecordingOptions auto() {
        return new RecordingOptions().mode(RecordingMode.AUTO);
    }

    private static List<ObservedEvent.Call> callsIn(Path incident) {
        List<ObservedEvent.Call> calls = new ArrayList<>();
        try (IncidentFile file = IncidentFile.open(incident)) {
            for (ObservedEvent event : new ObservedLog(file).forwards(0, Long.MAX_VALUE)) {
                if (event instanceof ObservedEvent.Call call) {
                    calls.add(call);
                }
            }
        }
        return calls;
    }

    private static List<String> texts(List<ObservedEvent.Call> calls, ObservedEvent.Use use) {
        return calls.stream()
                .flatMap(call -> call.excerpts().stream())
                .filter(excerpt -> excerpt.use() == use)
                .map(excerpt -> StandardCharsets.ISO_8859_1
                        .decode(excerpt.bytes().duplicate())
                        .toString())
                .toList();
    }

    @Test
    void aParallelPhaseIsObservedAndExactnessReturnsAfterIt() throws IOException {
        try (Stage stage = new Stage(directory, auto().stallLimit(Duration.ofSeconds(5)))) {
            stage.puppet.check("contend", 3);
            stage.awaitObserving(ObserveReason.TOKEN_BUDGET);
            int switches = stage.switches.size();
            stage.puppet.printForTheRecord(7_031_337);
            stage.recorder.checkpoint();
            stage.recorder.checkpoint();
            assertThat(stage.recorder.status().modes().exactGroups()).isZero();
            assertThat(stage.switches).as("returns during the phase").hasSize(switches);
            stage.puppet.check("contend", 0);

            Stage.Sealed sealed = stage.assertResumes(stage.puppet.pid);
            assertThat(sealed.gapCauses()).isEmpty();
            assertThat(sealed.observedBecause()).contains("token_budget");
            assertThat(sealed.manifest().checkpoints())
                    .filteredOn(Manifest.CheckpointInfo::observed)
                    .hasSizeGreaterThanOrEqualTo(2);
            assertThat(sealed.replayed().stdout()).doesNotContain("7031337");
            List<ObservedEvent.Call> calls = callsIn(sealed.file());
            assertThat(texts(calls, ObservedEvent.Use.WRITTEN)).contains("echo 7031337\n");
            assertThat(texts(calls, ObservedEvent.Use.SENT)).contains("7031337\n");
            assertThat(stage.recorder.status().modes().exactShare()).isStrictlyBetween(0.0, 1.0);
        }
    }

    @Test
    void forcedExactnessOutlastsAParallelPhase() throws IOException {
        try (Stage stage = new Stage(directory, new RecordingOptions().stallLimit(Duration.ofSeconds(20)))) {
            stage.puppet.check("contend", 2);
            Waiting.until(
                    "a long delay",
                    stage.recorder::status,
                    status -> status.modes().delayNs() > 500_000_000);
            assertThat(stage.recorder.status().modes().slowdown()).isPositive();
            assertThat(stage.switches).isEmpty();
        }
    }

    @Test
    void pastWhatCanBeDrainedTheLatestEventsAreKept() throws IOException {
        RecordingOptions options =
                new RecordingOptions().mode(RecordingMode.OBSERVE).arenaBytes(1 << 20);
        try (Stage stage = new Stage(directory, options)) {
            // A process that got no buffer from a late recorder logs nothing until it has asked again.
            Waiting.until(
                    "the first events",
                    () -> {
                        stage.puppet.check("echo", 0);
                        return stage.recorder.status().modes().observedEvents();
                    },
                    events -> events > 0);
            stage.freezeRecorder();
            for (int number = 1; number <= 5000; number++) {
                stage.puppet.check("echo", number);
            }
            stage.puppet.check("pid", stage.puppet.pid);
            stage.thawRecorder();

            Path incident = directory.resolve("flood.incident");
            Manifest manifest = stage.recorder.seal(incident, Trigger.SNAPSHOT);
            List<ObservedEvent.Call> calls = callsIn(incident);
            assertThat(texts(calls, ObservedEvent.Use.SENT))
                    .contains("4500\n", "5000\n")
                    .doesNotContain("1000\n");
            long missing = IntStream.range(1, calls.size())
                    .mapToLong(i -> calls.get(i).origin().sequence()
                            - calls.get(i - 1).origin().sequence()
                            - 1)
                    .sum();
            long lost = stage.recorder.status().modes().lostEvents();
            assertThat(lost)
                    .isPositive()
                    .isBetween(missing, missing + calls.get(0).origin().sequence());
            assertThat(manifest.stretches().stream()
                            .mapToLong(Manifest.Stretch::lostEvents)
                            .sum())
                    .isEqualTo(lost);
        }
    }

    @Test
    void anObservedCrashHasItsRegistersAndMemoryAndTheWindowMovesOn() throws IOException {
        RecordingOptions options = auto().stallLimit(Duration.ofSeconds(5))
                .window(Duration.ofSeconds(1))
                .checkpointInterval(Duration.ofMillis(300));
        try (Stage stage = new Stage(directory, options)) {
            stage.puppet.check("contend", 3);
            stage.awaitObserving(ObserveReason.TOKEN_BUDGET);
            int segment = stage.recorder.status().ring().firstSegment();
            Waiting.until(
                    "eviction", stage.recorder::status, status -> status.ring().firstSegment() > segment + 2);
            stage.puppet.tell("crash", 123_456);
            ProcessInfo crashed = stage.awaitEndBy(Signals.SIGSEGV);
            assertThat(crashed.end().isObserved()).isTrue();
            assertThat(crashed.end().inGap()).isFalse();

            Path incident = directory.resolve("crash.incident");
            stage.recorder.seal(incident, new Trigger(End.SIGNAL, crashed.serial()));
            assertThat(lastCheckpoint(incident).processes().get(0).threads())
                    .hasSize(4)
                    .filteredOn(thread -> thread.tid() == stage.puppet.pid)
                    .singleElement()
                    .satisfies(thread -> assertThat(thread.registers().pc())
                            .isEqualTo(crashed.end().pc()))
                    .satisfies(thread ->
                            assertThat(thread.registers().get(Registers.RBX)).isEqualTo(123_456));
            assertThat(topOfLastStack(incident, stage.puppet.pid)).isEqualTo(123_456);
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

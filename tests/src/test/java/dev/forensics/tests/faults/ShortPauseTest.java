package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.agent.Abi;
import dev.forensics.cli.report.Reports;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.report.Report;
import dev.forensics.tests.support.Replayed;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.checkpoint.ProcessImage;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.CheckpointInfo;
import dev.forensics.trace.manifest.Manifest.End;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.Manifest.Trigger;
import dev.forensics.trace.page.PageImage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Checkpoints of more memory than any machine could copy while the service's threads wait. */
@Timeout(300)
class ShortPauseTest {
    private static final long LARGE_START = 0x3000_0000_0000L;
    private static final long MEBIBYTES = 128;

    /** On a busy machine, a thread or the ring's writer may be late before a pause has become too long. */
    private static final List<ObserveReason> STALLS = List.of(
            ObserveReason.LONG_PAUSE,
            ObserveReason.RECORDER_SILENT,
            ObserveReason.TOKEN_STUCK,
            ObserveReason.BUFFER_FULL);

    @TempDir
    Path directory;

    /** Only a pause ends its exactness, or a stall. */
    private static RecordingOptions auto() {
        return new RecordingOptions()
                .mode(RecordingMode.AUTO)
                .tokenWaitBudget(1000)
                .checkpointInterval(Duration.ofHours(1));
    }

    /** Under a short limit, a crash would not wait for a recorder that is short of CPU time. */
    private static RecordingOptions observing() {
        return Stage.unhurried().mode(RecordingMode.OBSERVE).checkpointInterval(Duration.ofHours(1));
    }

    /** One process in the last checkpoint that has it. */
    private record Last(CheckpointInfo info, ProcessImage process, PageImage pages) {
        static Last in(IncidentFile file, int pid) {
            CheckpointInfo info = Manifest.decode(file.manifest()).checkpoints().stream()
                    .filter(one -> one.processes().stream().anyMatch(position -> position.pid() == pid))
                    .reduce((earlier, later) -> later)
                    .orElseThrow();
            ChunkRef chunk = file.chunks().stream()
                    .filter(one -> one.kind() == ChunkKind.CHECKPOINT
                            && Checkpoint.decode(file.read(one)).id() == info.id())
                    .findFirst()
                    .orElseThrow();
            ProcessImage process = Checkpoint.decode(file.read(chunk)).processes().stream()
                    .filter(image -> image.pid() == pid)
                    .findFirst()
                    .orElseThrow();
            return new Last(info, process, file.pages(process.space(), chunk.index()));
        }

        long wordAt(long address) {
            ByteBuffer page = ProcessMemory.littleEndian(Kernel.PAGE_BYTES);
            assertThat(process.storedPages().contains(address)).isTrue();
            assertThat(pages.read(Kernel.pageStart(address), page.array(), 0)).isTrue();
            return page.getLong((int) (address % Kernel.PAGE_BYTES));
        }

        LongStream largePages() {
            return LongStream.range(0, (MEBIBYTES << 20) / Kernel.PAGE_BYTES)
                    .map(page -> LARGE_START + page * Kernel.PAGE_BYTES);
        }
    }

    @Test
    void aFastWriterIsObservedAndItsCheckpointHasTheTrueBlur() throws IOException {
        try (Writers writers = new Writers(directory, auto(), "stamp", MEBIBYTES)) {
            writers.next("filled");
            writers.awaitExactness();
            writers.goOn();
            long onStack = writers.next("stamp");
            Waiting.until("a blurred checkpoint", () -> isBlurredTruthfully(writers, onStack), is -> is);
            assertThat(writers.switches).containsAnyElementsOf(STALLS);
            Replayed.of(writers.seal(Trigger.SNAPSHOT)).assertExactStretchesFaithful();
        }
    }

    private static boolean isBlurredTruthfully(Writers writers, long onStack) throws IOException {
        writers.recorder.checkpoint();
        Path incident = writers.seal(Trigger.SNAPSHOT);
        try (IncidentFile file = IncidentFile.open(incident)) {
            Last last = Last.in(file, writers.pid);
            if (last.info.blurNs() == 0 || last.process.threads().size() < 2) {
                return false;
            }
            long timeNs = last.info.timeNs();
            LongSummaryStatistics stamps = last.largePages().map(last::wordAt).summaryStatistics();
            assertThat(last.info.observed()).isTrue();
            assertThat(last.wordAt(onStack)).as("the stack's stamp").isBetween(1L, timeNs);
            assertThat(stamps.getMax()).as("the latest page").isLessThanOrEqualTo(timeNs + last.info.blurNs());
            return stamps.getMax() > timeNs;
        } finally {
            Files.delete(incident);
        }
    }

    @Test
    void anObservedCrashIsOfOneInstant() throws IOException {
        try (Writers writers = new Writers(directory, observing(), "stamp", MEBIBYTES)) {
            writers.next("filled");
            writers.goOn();
            long onStack = writers.next("stamp");
            writers.goOn();
            ProcessInfo crashed = writers.awaitEnd();
            try (IncidentFile file = IncidentFile.open(writers.seal(new Trigger(End.SIGNAL, crashed.serial())))) {
                Last last = Last.in(file, writers.pid);
                assertThat(last.info.reason())
                        .as("warnings: %s", writers.warnings)
                        .isEqualTo("final");
                assertThat(last.info.blurNs()).isZero();
                assertThat(last.process.threads()).hasSize(2);
                assertThat(last.largePages().map(last::wordAt).max().orElseThrow())
                        .isLessThanOrEqualTo(last.wordAt(onStack));
            }
        }
    }

    @Test
    void aCrashThatIsKilledDuringTheCopyKeepsItsThreadsAndShowsNoPageThatWasNotRead() throws IOException {
        try (Writers writers = new Writers(directory, observing(), "stamp", MEBIBYTES);
                ProcessMemory memory = ProcessMemory.open(writers.pid)) {
            writers.next("filled");
            writers.goOn();
            long onStack = writers.next("stamp");
            writers.goOn();
            AgentMemory agent = new AgentMemory(memory);
            while (agent.isPresent() && memory.readLong(AgentMemory.LOCAL + Abi.LOCAL_AT_FINAL_EXTENSION_NS) <= 1) {
                LockSupport.parkNanos(200_000);
            }
            ProcessHandle.of(writers.pid).ifPresent(ProcessHandle::destroyForcibly);
            ProcessInfo crashed = writers.awaitEnd();
            try (IncidentFile file = IncidentFile.open(writers.seal(new Trigger(End.SIGNAL, crashed.serial())))) {
                Last last = Last.in(file, writers.pid);
                assertThat(last.info.reason())
                        .as("warnings: %s", writers.warnings)
                        .isEqualTo("final");
                assertThat(last.process.threads()).hasSize(2);
                assertThat(last.process.storedPages().contains(onStack)).isTrue();
                assertThat(last.largePages()
                                .filter(page -> !last.process.storedPages().contains(page))
                                .filter(page -> last.process.mappings().stream().anyMatch(one -> one.contains(page))))
                        .isEmpty();
            }
        }
    }

    /** A busy machine may end exactness before the crash, or cost it its checkpoint, and then the scene is played again. */
    @Test
    void anExactCrashStaysExactThoughItsCheckpointIsBlurred() throws IOException {
        for (int attempt = 0; !crashesExactly(Files.createDirectory(directory.resolve("run" + attempt))); attempt++) {
            assertThat(attempt)
                    .as("crashes that were observed, or had no checkpoint")
                    .isLessThan(20);
        }
    }

    private static boolean crashesExactly(Path place) throws IOException {
        try (Writers writers = new Writers(place, auto().stallLimit(Duration.ofMillis(60)), "family", MEBIBYTES)) {
            int child = (int) writers.next("child");
            writers.awaitExactness();
            writers.goOn();
            ProcessInfo crashed = writers.awaitEnd();
            Path incident = writers.seal(new Trigger(End.SIGNAL, crashed.serial()));
            try (IncidentFile file = IncidentFile.open(incident)) {
                if (Manifest.decode(file.manifest()).checkpoints().stream()
                        .filter(info -> info.reason().equals("final"))
                        .flatMap(info -> info.processes().stream())
                        .noneMatch(position -> position.pid() == child)) {
                    return false;
                }
                Last last = Last.in(file, child);
                assertThat(Manifest.decode(file.manifest()).checkpoints())
                        .filteredOn(info -> info.reason().equals("final"))
                        .containsExactly(last.info);
                assertThat(last.info.blurNs()).isPositive();
                assertThat(last.largePages().filter(page -> last.wordAt(page) != page - LARGE_START + 1))
                        .isEmpty();
            }
            assertThat(crashed.end().site()).isNotEmpty();
            if (!crashed.end().isExact()) {
                return false;
            }
            assertThat(writers.switches).containsAnyElementsOf(STALLS);
            assertThat(Replayed.of(incident)
                            .assertExactStretchesFaithful()
                            .result()
                            .endReplayed())
                    .isTrue();
            Report report = Reports.investigate(incident, 0, List.of(), Duration.ofMinutes(4))
                    .report();
            assertThat(report.culprit()).as(report.toString()).isNotNull();
            assertThat(report.culprit().function()).isEqualTo("lose_target");
            return true;
        }
    }
}

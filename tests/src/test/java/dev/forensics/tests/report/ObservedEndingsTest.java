package dev.forensics.tests.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.forensics.cli.report.Reports;
import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.report.Report;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.tests.support.Recorded;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a report says about the ways of ending other than a fault, where the process was only observed. */
class ObservedEndingsTest {
    @TempDir
    static Path built;

    private static Path program;

    @TempDir
    Path directory;

    @BeforeAll
    static void build() throws IOException {
        program = Cases.build(ParallelCrash.SOURCE, built.resolve("parallel"), "-O2");
    }

    private Path record(String bug) throws IOException {
        return new ParallelCrash(program, bug, "c", "").record(directory);
    }

    private Recorded observe(String... command) throws IOException {
        return new Recorded(directory, Recorded.whole().mode(RecordingMode.OBSERVE), List.of(command));
    }

    @Test
    void aFailedAssertionIsOnTheStack() throws IOException {
        Report report = Cases.report(record("assertion"));
        Cases.assertBlames(report, ParallelCrash.SOURCE, "CULPRIT assertion");
        assertThat(report.culprit().inferred()).isFalse();
        assertThat(report.trail().get(0).text()).contains("Assertion `session->greeting' failed");
        assertThat(report.request().protocol()).isEqualTo("resp");
    }

    @Test
    void soIsTheThrowOfAnUncaughtException() throws IOException {
        String source = "endings.cpp";
        try (Recorded recorded =
                observe(Cases.build(source, directory.resolve("cxx"), "-O2").toString(), "noexcept")) {
            recorded.awaitEnd();
            recorded.seal();
            Report report = Cases.report(recorded.incident());
            Cases.assertBlames(report, source, "CULPRIT noexcept");
            assertThat(report.lastOutput())
                    .extracting(DecodedEvent::data)
                    .anyMatch(data -> data.contains("out_of_range"));
        }
    }

    @Test
    void aFailingExitHasItsRequestAndItsLastWords() throws IOException {
        Report report = Cases.report(record("exit"));
        assertThat(report.summary()).endsWith("exited with code 3.");
        assertThat(report.mode()).isEqualTo("observed");
        assertThat(report.request().protocol()).isEqualTo("resp");
        assertThat(report.lastOutput()).extracting(DecodedEvent::data).containsExactly("\"giving up\\n\"");
    }

    @Test
    void afterAKillTheStacksAreSaidToBeOlder() throws IOException {
        Report report = Cases.report(record("kill"));
        assertThat(report.signal()).isEqualTo("SIGKILL");
        assertThat(report.trailEnd()).contains("Where the memory went is unknown");
        assertThat(report.threadsNote()).matches("The stacks are those of checkpoint 2, [\\d.]+ s before the end.*");
        assertThat(report.threads())
                .flatExtracting(Report.ThreadState::lastCalls)
                .as("calls after that checkpoint")
                .extracting(DecodedEvent::name)
                .containsAnyOf("getpid", "kill");
    }

    private Path recordChild(String beforeCrash) throws IOException {
        return new ParallelCrash(program, "child", "c", beforeCrash).record(directory);
    }

    private static Report reportOfChild(Path incident) {
        try (IncidentFile file = IncidentFile.open(incident)) {
            int pid = Manifest.decode(file.manifest()).processes().get(1).pid();
            Report report = Reports.investigate(incident, pid, List.of(), Duration.ofMinutes(10))
                    .report();
            assertThat(report.lastOutput()).extracting(DecodedEvent::data).containsExactly("\"crash log\\n\"");
            return report;
        }
    }

    /** As if the recorder had not answered at the end. */
    private Report reportOfUnseenChild(String beforeCrash) throws IOException {
        Path cut = directory.resolve("cut.incident");
        Path whole = recordChild(beforeCrash);
        List<Long> finalIds;
        try (IncidentFile file = IncidentFile.open(whole)) {
            finalIds = Manifest.decode(file.manifest()).checkpoints().stream()
                    .filter(checkpoint -> checkpoint.reason().equals("final"))
                    .map(Manifest.CheckpointInfo::id)
                    .toList();
        }
        IncidentFile.rewrite(whole, cut, new IncidentFile.Editor() {
            @Override
            public byte[] manifest(byte[] manifest) {
                return withoutFinalCheckpoints(manifest);
            }

            @Override
            public byte[] chunk(ChunkRef chunk, byte[] payload) {
                Checkpoint old = chunk.kind() == ChunkKind.CHECKPOINT ? Checkpoint.decode(payload) : null;
                return old != null && finalIds.contains(old.id())
                        ? new Checkpoint(old.id(), old.timeNs(), false, List.of(), List.of()).encode()
                        : payload;
            }
        });
        Report report = reportOfChild(cut);
        assertThat(report.summary()).endsWith("exited with code 1 after its handler caught SIGSEGV.");
        return report;
    }

    private static byte[] withoutFinalCheckpoints(byte[] json) {
        try {
            ObjectMapper mapper = new ObjectMapper();
            JsonNode manifest = mapper.readTree(json);
            for (Iterator<JsonNode> each = manifest.path("checkpoints").elements(); each.hasNext(); ) {
                if (each.next().path("reason").asText().equals("final")) {
                    each.remove();
                }
            }
            return mapper.writeValueAsBytes(manifest);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Test
    void aCrashHandlerThatExitsLeavesItsStack() throws IOException {
        assertThat(reportOfChild(recordChild("")).threads())
                .flatExtracting(Report.ThreadState::stack)
                .extracting(StackFrame::function)
                .contains("count_hit");
    }

    @Test
    void aPassingToolThatFailsPaysForNoCheckpoint() throws IOException {
        try (Recorded recorded = observe("sh", "-c", "for i in 1 2 3 4 5 6 7 8; do (exit 1); done; exit 0")) {
            recorded.awaitEnd();
            assertThat(recorded.seal().checkpoints())
                    .filteredOn(checkpoint -> checkpoint.reason().equals("final"))
                    .hasSizeBetween(1, 4);
        }
    }

    @Test
    void aChildWithoutACheckpointHasItsCalls() throws IOException {
        Report report = reportOfUnseenChild("");
        assertThat(report.threadsNote()).contains("no checkpoint");
        assertThat(report.threads())
                .singleElement()
                .satisfies(thread -> assertThat(thread.crashed()).isTrue());
    }

    @Test
    void nothingIsInferredFromMemoryThatIsOlderThanTheFault() throws IOException {
        Report report = reportOfUnseenChild("c");
        assertThat(report.trail())
                .singleElement()
                .satisfies(link -> assertThat(link.text()).contains("in count_hit"));
        assertThat(report.threadsNote()).startsWith("The stacks are those of checkpoint");
    }

    @Test
    void aSnapshotShowsADeadlockAndBlamesNoLine() throws IOException {
        Path endings = Cases.build("endings.c", directory.resolve("endings"), "-O2");
        try (Recorded recorded = observe(endings.toString(), "hang")) {
            await().atMost(Duration.ofMinutes(3)).until(() -> recorded.stdout().contains("ready"));
            Report report = await().atMost(Duration.ofMinutes(3))
                    .until(
                            () -> {
                                recorded.recording().recorder().checkpoint();
                                recorded.seal();
                                return Cases.report(recorded.incident());
                            },
                            found -> !found.deadlock().isEmpty());
            assertThat(report.summary()).contains("was still running", "waits for a mutex that it holds");
            assertThat(report.mode()).isEqualTo("observed");
            assertThat(report.trail()).extracting(TrailLink::kind).containsExactly("wait");
            StackFrame at = report.trail().get(0).at();
            assertThat(at.file() + ":" + at.line()).endsWith(Cases.placeOf("endings.c", "CULPRIT hang"));
            assertThat(report.culprit()).isNull();
        }
    }
}

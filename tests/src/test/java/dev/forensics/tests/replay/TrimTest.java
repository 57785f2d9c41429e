package dev.forensics.tests.replay;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.forensics.cli.report.Reports;
import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.debug.events.EventQuery;
import dev.forensics.debug.events.EventWalk;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.replay.Replayer;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.replay.trim.IncidentTrimmer;
import dev.forensics.report.Report;
import dev.forensics.tests.cli.BashSession;
import dev.forensics.tests.support.PhasedRun;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.incident.IncidentTarget;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** A trimmed incident is a whole one. Cuts are placed by the recording's own times, so no schedule matters. */
class TrimTest {
    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    static Path directory;

    private static PhasedRun exact;
    private static int copies;

    private record Trimmed(Path path, IncidentTrimmer.Result result) {
        Manifest manifest() {
            return result.manifest();
        }

        List<Integer> pids() {
            return manifest().processes().stream().map(ProcessInfo::pid).toList();
        }
    }

    @BeforeAll
    static void record() throws IOException {
        exact = PhasedRun.record(directory.resolve("exact"), RecordingMode.EXACT, "c1C2ffC3sC4!");
    }

    private static Trimmed trim(Path incident, Duration last, int pid) {
        Path target = directory.resolve(++copies + ".incident");
        IncidentTrimmer.Result result;
        try (IncidentFile file = IncidentFile.open(incident)) {
            result = IncidentTrimmer.trim(file, last, pid, IncidentTarget.plain(target));
        }
        try (IncidentFile file = IncidentFile.open(target)) {
            file.verify();
            Replayer.check(file);
        }
        return new Trimmed(target, result);
    }

    /** Asks for the time from just after a checkpoint on. */
    private static Duration since(Manifest manifest, Manifest.CheckpointInfo checkpoint) {
        long endNs = manifest.process(manifest.trigger().process())
                .map(process -> process.end().timeNs())
                .orElse(manifest.endNs());
        return Duration.ofNanos(Math.max(1, endNs - checkpoint.timeNs() - 1));
    }

    private static List<String> events(Path incident, int pid) {
        List<DecodedEvent> events = new ArrayList<>();
        try (IncidentFile file = IncidentFile.open(incident)) {
            IncidentStreams recording = IncidentStreams.of(file);
            EventQuery query = new EventQuery(
                    recording.manifest(),
                    pid == 0 ? Set.of() : Set.of(pid),
                    Set.of(),
                    Set.of(),
                    Set.of(),
                    0,
                    Long.MAX_VALUE,
                    false,
                    false,
                    () -> false);
            assertThat(EventWalk.walk(recording, query, 32, events::add)).isEmpty();
        }
        return events.stream()
                .map(event -> event.pid() + " " + event.event() + " " + event.name() + " " + event.data())
                .toList();
    }

    private static Report report(Path incident) {
        return Reports.investigate(incident, 0, List.of(), Duration.ofMinutes(10))
                .report();
    }

    private static int mainPid(Manifest manifest) {
        return manifest.chosenProcess(0).pid();
    }

    @Test
    void eachCheckpointOfAnExactRunIsAPlaceToCut() {
        List<String> outputs = new ArrayList<>();
        List<String> all = events(exact.incident(), mainPid(exact.manifest()));
        for (Manifest.CheckpointInfo checkpoint : exact.manifest().checkpoints()) {
            Trimmed trimmed = trim(exact.incident(), since(exact.manifest(), checkpoint), 0);
            Replayed replayed = Replayed.of(trimmed.path).assertFaithful();
            assertThat(trimmed.manifest().startNs()).isLessThanOrEqualTo(checkpoint.timeNs());
            assertThat(exact.stdout()).endsWith(replayed.stdout());
            assertThat(all).containsSequence(events(trimmed.path, mainPid(exact.manifest())));
            outputs.add(replayed.stdout());
        }
        assertThat(outputs).contains(exact.stdout(), "phase 4\n");
    }

    @Test
    void aForkedChildKeepsItsParentOnlyAroundTheFork() {
        int child = exact.shown("child");
        Trimmed trimmed = trim(exact.incident(), null, child);
        assertThat(trimmed.pids()).containsExactly(mainPid(exact.manifest()), child);
        assertThat(trimmed.result.ancestors()).containsExactly(mainPid(exact.manifest()));
        assertThat(mainPid(trimmed.manifest())).isEqualTo(child);
        Replayed replayed = Replayed.of(trimmed.path).assertFaithful();
        assertThat(replayed.stdout()).contains("phase 2").doesNotContain("phase 1", "phase 3");
        assertThat(replayed.result().checkpointsVerified()).isPositive();
        assertThat(events(trimmed.path, child))
                .isEqualTo(events(exact.incident(), child))
                .isNotEmpty();
        assertThat(events(trimmed.path, 0)).anyMatch(event -> event.contains("from the child"));
        assertThat(report(trimmed.path).summary()).contains("(pid " + child + ") exited with code 0");
    }

    @Test
    void aGroupThatSharesMemoryStaysWhole() {
        Trimmed trimmed = trim(exact.incident(), null, exact.shown("sharer"));
        assertThat(trimmed.result.sharers()).containsExactly(mainPid(exact.manifest()));
        assertThat(trimmed.pids()).hasSize(2);
        assertThat(Replayed.of(trimmed.path).assertFaithful().stdout())
                .startsWith("phase 3")
                .endsWith("phase 4\n");
    }

    @Test
    void aMixedWindowIsCutInEitherMode() throws IOException {
        PhasedRun mixed = PhasedRun.record(directory.resolve("mixed"), RecordingMode.AUTO, "cX1C2(O3fC4)X5!");
        int pid = mainPid(mixed.manifest());
        List<String> all = events(mixed.incident(), pid);
        List<Boolean> startsObserved = new ArrayList<>();
        for (Manifest.CheckpointInfo checkpoint : mixed.manifest().checkpoints()) {
            Trimmed trimmed = trim(mixed.incident(), since(mixed.manifest(), checkpoint), 0);
            Replayed.of(trimmed.path).assertExactStretchesFaithful();
            assertThat(all).containsSequence(events(trimmed.path, pid));
            startsObserved.add(trimmed.manifest().checkpoints().get(0).observed());
        }
        assertThat(startsObserved).containsSubsequence(false, true, false);

        Trimmed child = trim(mixed.incident(), null, mixed.shown("child"));
        assertThat(child.pids()).containsExactly(mixed.shown("child"));
        assertThat(events(child.path, 0))
                .isEqualTo(events(mixed.incident(), mixed.shown("child")))
                .isNotEmpty();
        assertThat(report(child.path).summary()).contains("exited with code 0");
    }

    @Test
    void anObservedCrashKeepsItsStacksAndItsLastCalls() throws IOException {
        PhasedRun observed = PhasedRun.record(directory.resolve("observed"), RecordingMode.OBSERVE, "cs1fC2C3!");
        Trimmed trimmed = trim(
                observed.incident(),
                since(
                        observed.manifest(),
                        observed.manifest().checkpoints().stream()
                                .filter(checkpoint -> checkpoint.reason().equals("periodic"))
                                .reduce((earlier, later) -> later)
                                .orElseThrow()),
                0);
        assertThat(String.join("\n", events(trimmed.path, 0)))
                .contains("phase 3")
                .doesNotContain("phase 1", "events_lost");
        assertThat(trimmed.pids()).contains(observed.shown("sharer")).doesNotContain(observed.shown("child"));
        assertThat(report(trimmed.path).summary()).contains("died of SIGSEGV", "in crash (phases.c:");
    }

    @Test
    void aProgramThatAShellExecutedLeavesTheOthersAndTheirFilesBehind() throws IOException {
        String script = "/usr/bin/env echo first; " + TestPrograms.build("fixtures/phases.c") + " 7!; exit 0";
        Path place = Files.createDirectories(directory.resolve("shell"));
        try (Recorded run = new Recorded(place, Recorded.whole(), List.of("bash", "-c", script))) {
            run.awaitEnd();
            int pid = run.seal().processes().stream()
                    .filter(process -> process.executable().endsWith("phases"))
                    .findFirst()
                    .orElseThrow()
                    .pid();
            Trimmed whole = trim(run.incident(), null, pid);
            assertThat(whole.pids()).hasSize(2);
            assertThat(Replayed.of(whole.path).assertFaithful().stdout()).isEqualTo("phase 7\n");
            assertThat(events(whole.path, pid)).isEqualTo(events(run.incident(), pid));

            Trimmed end = trim(whole.path, Duration.ofNanos(1), pid);
            assertThat(end.pids()).containsExactly(pid);
            Replayed.of(end.path).assertFaithful();
            assertThat(report(end.path).summary()).contains("died of SIGSEGV", "in crash (phases.c:");
            assertThat(holds(whole.path, "BASH_VERSINFO")).isTrue();
            assertThat(holds(end.path, "BASH_VERSINFO")).isFalse();
            assertThat(Files.size(end.path)).isLessThan(Files.size(whole.path));
        }
    }

    /** In a page or in a mapped file. */
    private static boolean holds(Path incident, String text) {
        List<byte[]> contents = new ArrayList<>();
        try (IncidentFile file = IncidentFile.open(incident)) {
            file.chunks().stream()
                    .filter(chunk -> chunk.kind() == ChunkKind.PAGES)
                    .map(file::read)
                    .forEach(contents::add);
            for (long id : file.fileIds()) {
                byte[] content = new byte[(int) file.file(id).size()];
                file.file(id).read(0, content, 0, content.length);
                contents.add(content);
            }
        }
        return contents.stream().anyMatch(bytes -> new String(bytes, StandardCharsets.ISO_8859_1).contains(text));
    }

    @Test
    void formatOneIsCutByTimeAndByProcess() {
        Path fixture = StoredIncidentTest.FIXTURES.resolve("format-1.incident");
        Manifest manifest = trim(fixture, Duration.ofDays(1), 0).manifest();
        Trimmed later = trim(
                fixture,
                since(
                        manifest,
                        manifest.checkpoints().get(manifest.checkpoints().size() - 2)),
                0);
        assertThat(later.manifest().startNs()).isGreaterThan(manifest.startNs());
        Replayed.of(later.path).assertFaithful();
        for (ProcessInfo process : manifest.processes()) {
            Replayed.of(trim(fixture, null, process.pid()).path).assertFaithful();
        }
    }

    @Test
    void theCommandSaysWhatItKeptAndReplacesNothingUnasked() throws Exception {
        BashSession shell = new BashSession(directory);
        byte[] input = Files.readAllBytes(exact.incident());
        String trim = "forensics trim exact/run.incident ";
        assertThat(shell.run(trim + "--last 1us --pid " + mainPid(exact.manifest()) + " -o small.incident")
                        .succeeded()
                        .out())
                .contains("Wrote small.incident", "only be cut at a checkpoint", "sharing memory");
        assertThat(shell.run("forensics replay small.incident --gdb --at crash -- -nx -batch -ex bt -ex 'print phase'")
                        .succeeded()
                        .out())
                .contains("crash (", "$1 = 4");

        byte[] small = Files.readAllBytes(directory.resolve("small.incident"));
        shell.run(trim + "--last 1h -o small.incident").refusedWith("exists", "--force");
        shell.run(trim + "--last 1h --force -o exact/run.incident").refusedWith("the incident itself");
        shell.run(trim + "--pid 99999999 --force -o small.incident").refusedWith("no process 99999999");
        shell.run(trim + "-o other.incident").refusedWith("--last", "--pid");
        assertThat(directory.resolve("small.incident")).hasBinaryContent(small);

        JsonNode json = shell.run(trim + "--last 1h --force --json -o small.incident")
                .succeeded()
                .json();
        assertThat(json.at("/after/bytes").asLong())
                .isEqualTo(Files.size(directory.resolve("small.incident")))
                .isGreaterThan(small.length);
        assertThat(json.at("/after/processes")).isEqualTo(json.at("/before/processes"));
        assertThat(exact.incident()).hasBinaryContent(input);
    }
}

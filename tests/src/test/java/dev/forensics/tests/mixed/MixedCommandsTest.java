package dev.forensics.tests.mixed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.debug.travel.Traps;
import dev.forensics.debug.travel.TravelStop;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.replay.ReplayResult;
import dev.forensics.tests.cli.BashSession;
import dev.forensics.tests.support.PhasedRun;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What info, replay, events and core say of windows that were observed, in whole or in part. */
class MixedCommandsTest {
    @TempDir
    static Path directory;

    private static BashSession shell;
    private static PhasedRun mixed;
    private static PhasedRun observed;

    @BeforeAll
    static void record() throws IOException, InterruptedException {
        shell = new BashSession(directory);
        mixed = PhasedRun.record(directory.resolve("mixed"), RecordingMode.AUTO, "cX1C2(O3fC4)X5(O6?");
        observed = PhasedRun.record(directory.resolve("observed"), RecordingMode.OBSERVE, "cs1C2f!");
    }

    @Test
    void replayPlaysTheExactStretchesAndSaysHowMuchWasWhich() throws Exception {
        BashSession.Result text =
                shell.run("forensics replay mixed/run.incident").succeeded();
        assertThat(text.out()).endsWith("phase 1\nphase 2\nphase 5\n");
        assertThat(text.err())
                .contains(
                        "faithful replay in the exact stretches",
                        "Observed and not replayed",
                        "but replay did not reach that");

        JsonNode json = shell.run("forensics replay mixed/run.incident --json")
                .succeeded()
                .json();
        assertThat(json.get("end_replayed").asBoolean()).isFalse();
        assertThat(json.get("exact_seconds").asDouble())
                .isCloseTo(secondsOf(true), Offset.offset(1e-5))
                .isPositive();
        assertThat(json.get("observed_seconds").asDouble())
                .isCloseTo(secondsOf(false), Offset.offset(1e-5))
                .isPositive();
    }

    /** The child is observed only while its parent is. */
    private static double secondsOf(boolean isExact) {
        long stream = mixed.manifest().checkpoints().get(0).stream();
        return mixed.manifest().stretches().stream()
                        .filter(stretch -> stretch.isExact() == isExact && stretch.stream() == stream)
                        .mapToLong(stretch -> stretch.endNs() - stretch.startNs())
                        .sum()
                / 1e9;
    }

    @Test
    void partsAndLaterStartsPassOverObservedCheckpoints() {
        Replayed whole = Replayed.of(mixed.incident()).assertExactStretchesFaithful();
        Replayed split = Replayed.inParts(mixed.incident()).assertExactStretchesFaithful();
        assertThat(split.stdout()).isEqualTo(whole.stdout());
        assertThat(split.result().events()).isEqualTo(whole.result().events());
        assertThat(split.result().checkpointsVerified())
                .isEqualTo(whole.result().checkpointsVerified())
                .isPositive();
        assertThatThrownBy(whole::assertFaithful).hasMessageContaining("observed stretches");

        List<Integer> numbers = mixed.observedCheckpoints();
        Replayed later = Replayed.of(mixed.incident(), 0, numbers.get(numbers.size() - 2))
                .assertExactStretchesFaithful();
        assertThat(later.stdout()).isEqualTo("phase 5\n");
        assertThat(later.result().exactSeconds()).isLessThan(whole.result().exactSeconds());
        assertThatThrownBy(() -> Replayed.of(mixed.incident(), 0, numbers.get(numbers.size() - 1)))
                .hasMessageContaining("only observed from that checkpoint on");
        assertThatThrownBy(() -> Replayed.of(mixed.incident(), mixed.shown("child"), 0))
                .hasMessageContaining("process " + mixed.shown("child") + " was only observed");
    }

    @Test
    void aGroupThatIsExactAgainReplaysToItsCrash() throws IOException {
        PhasedRun group = PhasedRun.record(directory.resolve("group"), RecordingMode.AUTO, "sX1(O2C3)X4!");
        Replayed replayed = Replayed.of(group.incident()).assertExactStretchesFaithful();
        assertThat(replayed.stdout()).endsWith("phase 1\nphase 4\n");
        assertThat(replayed.result().endReplayed()).isTrue();

        try (IncidentFile file = IncidentFile.open(group.incident());
                Timeline sharer = Timeline.open(file, group.shown("sharer"))) {
            List<Integer> phases = new ArrayList<>();
            for (TravelStop stop;
                    !((stop = sharer.run(Direction.FORWARD, Traps.NONE)) instanceof TravelStop.EndOfHistory); ) {
                long shared = sharer.mappings().stream()
                        .filter(mapping -> mapping.kind() == Mapping.Kind.SHARED)
                        .findFirst()
                        .orElseThrow()
                        .start();
                assertThat(stop).isInstanceOfAny(TravelStop.EndOfExact.class, TravelStop.Landed.class);
                phases.add((int) sharer.readLong(shared));
            }
            assertThat(phases).containsSequence(1, 2, 3);
        }
    }

    @Test
    void replayOfNothingExactNamesWhatWorks() throws Exception {
        shell.run("forensics replay observed/run.incident")
                .refusedWith("no exact stretch", "forensics report", "forensics events", "forensics core", "--gdb");
        shell.run("forensics verify observed/run.incident").succeeded();
    }

    @Test
    void infoShowsTheStretches() throws Exception {
        JsonNode info = shell.run("forensics info mixed/run.incident --json")
                .succeeded()
                .json();
        List<String> stretches = new ArrayList<>();
        info.get("stretches")
                .forEach(stretch -> stretches.add(stretch.get("mode").asText() + " "
                        + stretch.get("reason").asText()));
        assertThat(stretches)
                .containsSubsequence(
                        "observed token_budget", "observed forked", "exact resumed", "observed token_budget");
        assertThat(info.get("checkpoints").findValues("observed"))
                .extracting(JsonNode::asBoolean)
                .isEqualTo(mixed.manifest().checkpoints().stream()
                        .map(Manifest.CheckpointInfo::observed)
                        .toList())
                .contains(true, false);
    }

    @Test
    void infoStaysShortForHundredsOfStretches() throws Exception {
        String stretch =
                "{\"stream\":1,\"mode\":\"observed\",\"pids\":[1],\"reason\":\"buffer_full\",\"start_ns\":%d,\"end_ns\":%d,\"lost_events\":3},"
                        .formatted(mixed.manifest().startNs(), mixed.manifest().startNs() + 1_000_000);
        mixed.withManifest(
                directory.resolve("many.incident"),
                json -> blur(json).replace("\"stretches\":[", "\"stretches\":[" + stretch.repeat(500)));

        String text = shell.run("forensics info many.incident").succeeded().out();
        assertThat(text)
                .contains("1,500 events lost", "observed, memory blurred by 7ms", "--json lists all")
                .containsPattern("500 +500ms +observed +buffer_full +1500")
                .containsPattern("observed +token_budget +0 +\\d+\\n");
        assertThat(text.lines()).hasSizeLessThan(60);
    }

    private static String blur(String manifest) {
        return manifest.replaceAll("\"observed\":true,\"blur_ns\":\\d+", "\"observed\":true,\"blur_ns\":7000000");
    }

    @Test
    void observedEventsHaveNoNumberInJson() throws Exception {
        List<String> lines = shell.run("forensics events mixed/run.incident --json --call write --fd 1")
                .succeeded()
                .out()
                .lines()
                .toList();
        ObjectMapper mapper = new ObjectMapper();
        assertThat(BashSession.fields(mapper.readTree(lines.stream()
                        .filter(line -> line.contains("phase 1"))
                        .findFirst()
                        .orElseThrow())))
                .contains("event", "stream")
                .doesNotContain("observed");
        assertThat(String.join(" ", BashSession.fields(mapper.readTree(lines.get(lines.size() - 1)))))
                .isEqualTo("pid tid time_ns kind name text result fd fd_name direction data observed duration_ns");
    }

    private static String inCore(String arguments, String... commands) throws Exception {
        BashSession.Result result = shell.run("forensics core " + arguments + " -o core && gdb -nx -batch "
                        + TestPrograms.build("fixtures/phases.c") + " core"
                        + Stream.of(commands)
                                .map(command -> " -ex '" + command + "'")
                                .collect(Collectors.joining()))
                .succeeded();
        return result.err() + result.out();
    }

    @Test
    void aCoreOfAnObservedCrashHasAllThreads() throws Exception {
        assertThat(inCore("mixed/run.incident", "print phase", "info threads"))
                .contains("this is the crash, checkpoint", "terminated with signal SIGSEGV", "$1 = 6")
                .containsPattern("\\* 1 .* crash \\(")
                .containsPattern("(?s) spin \\(.* spin \\(")
                .doesNotContain("not the end");
    }

    @Test
    void aTimeThatWasObservedGivesTheNearestCheckpointAndSaysSo() throws Exception {
        mixed.withManifest(directory.resolve("blurred.incident"), MixedCommandsTest::blur);
        int number = mixed.observedCheckpoints().get(mixed.observedCheckpoints().size() - 2);
        long beforeUs = (mixed.manifest().checkpoints().get(number - 1).timeNs()
                                - mixed.manifest().startNs())
                        / 1000
                - 1;

        assertThat(inCore("blurred.incident --at " + beforeUs + "us", "print phase"))
                .contains(
                        "was only observed (token_budget)",
                        "checkpoint " + number + " of an observed stretch",
                        "memory is blurred",
                        "7ms",
                        "$1 = 3")
                .doesNotContain("SIGSEGV");
    }

    @Test
    void eachProcessOfAGroupHasItsOwnCore() throws Exception {
        assertThat(inCore(
                        "observed/run.incident --pid " + observed.shown("sharer"),
                        "print phase",
                        "print *shared_phase"))
                .contains("$1 = 0", "$2 = 2")
                .doesNotContain("SIGSEGV", "the crash");
        shell.run("forensics core observed/run.incident -o core --pid " + observed.shown("child"))
                .refusedWith("has no checkpoint", "forensics events --pid");
        shell.run("forensics core observed/run.incident -o core --at 5").refusedWith("have no numbers");
    }

    @Test
    void formatOneIsAllExact() throws Exception {
        Path fixture = TestPrograms.HOME.resolve("tests/fixtures/format-1.incident");
        ReplayResult result = Replayed.of(fixture).assertFaithful().result();
        assertThat(result.exactSeconds()).isPositive().isLessThanOrEqualTo(result.recordedSeconds());
        assertThat(result.observedSeconds()).isZero();
        assertThat(shell.run("forensics info --json " + fixture)
                        .succeeded()
                        .json()
                        .get("stretches")
                        .findValuesAsText("mode"))
                .containsOnly("exact");
    }
}

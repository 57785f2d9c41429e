package dev.forensics.tests.programs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.record.api.RecordingOptions;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.TestPrograms;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which calls are rewritten, and what a program's later runs gain from its earlier ones. */
class ProgramPlanTest {
    @TempDir
    Path directory;

    private List<String> runs(RecordingOptions options) throws IOException {
        return linesOf("fixtures/planned_runs.c", options);
    }

    private List<String> linesOf(String program, RecordingOptions options) throws IOException {
        List<String> command = List.of(TestPrograms.build(program).toString());
        try (Recorded run = new Recorded(directory, options.checkpointInterval(Duration.ofHours(1)), command)) {
            assertThat(run.awaitEnd()).as(run.stderr()).isZero();
            run.seal();
            assertThat(Replayed.of(run.incident()).assertFaithful().stdout()).isEqualTo(run.stdout());
            return run.stdout().lines().toList();
        }
    }

    @Test
    void aLaterRunMapsItsFilesWithoutWaitingAndFindsItsCallsRewritten() throws IOException {
        List<String> runs = runs(Recorded.whole());
        assertThat(runs.get(0)).endsWith(" plain");
        // Asking the recorder would make it sleep a hundred times.
        assertThat(runs.get(5)).matches("[0-9] rewritten");
    }

    @Test
    void hotCallsThatTakeTurnsAreAllRewritten() throws IOException {
        assertThat(linesOf("fixtures/many_sites.c", Recorded.whole())).containsExactly("0 plain");
    }

    @Test
    void aProgramThatIsReplacedInPlaceIsScannedAndStoredAnew() throws IOException {
        String script =
                "cp /bin/echo tool; ./tool one; touch -r tool time; cat \"$0\" > tool; touch -r time tool; ./tool";
        List<String> command = List.of(
                "sh", "-c", script, TestPrograms.build("instructions/rdtscp.c").toString());
        try (Recorded run = new Recorded(directory, Recorded.whole(), command)) {
            assertThat(run.awaitEnd()).as(run.stderr()).isZero();
            run.seal();
            assertThat(Replayed.of(run.incident()).assertFaithful().stdout()).isEqualTo(run.stdout());
        }
    }

    @Test
    void noRunIsRewrittenIfRewritingIsOff() throws IOException {
        assertThat(runs(Recorded.whole().rewritesCalls(false))).hasSize(6).allMatch(run -> run.endsWith(" plain"));
    }
}

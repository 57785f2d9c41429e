package dev.forensics.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.tests.support.Native;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.TestPrograms;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code record --until-failure}. {@code bin/test-long rare} takes all ten races, and measures how rare they are. */
class RareFailuresTest {
    private static final boolean IS_LONG_FORM =
            System.getProperty("forensics.workloads", "").contains("rare");
    private static final int NATIVE_RUNS = Integer.getInteger("forensics.nativeRuns", 5000);
    private static final Pattern VERDICT = Pattern.compile("forensics: run (\\d+) \\(--seed (\\d+)\\) (.*)");
    private static final long FIRST_SEED = Long.getLong("forensics.firstSeed", 1);

    /** A seed does not fix the schedule, so a test that must find its race needs room for bad luck. */
    private static final int MOST_RUNS = IS_LONG_FORM ? 100 : 500;

    @TempDir
    Path directory;

    private BashSession shell;

    @BeforeEach
    void openShell() throws Exception {
        shell = new BashSession(directory);
    }

    /** The run that failed, once its incident has been replayed. */
    private OptionalInt hunt(String program) throws Exception {
        Path incident = directory.resolve(Path.of(program).getFileName() + ".incident");
        BashSession.Result result =
                shell.run("forensics record --until-failure --chaos --seed %d --max-runs %d -o %s -- %s"
                        .formatted(FIRST_SEED, MOST_RUNS, incident, TestPrograms.build(program)));
        if (result.status() == 0) {
            assertThat(incident).doesNotExist();
            return OptionalInt.empty();
        }
        Matcher verdict = VERDICT.matcher(result.err());
        assertThat(verdict.find()).as(result.err()).isTrue();
        assertThat(String.valueOf(result.status()))
                .as(result.err())
                .isEqualTo(TestPrograms.directives(program, "exit:").get(0).get(0));
        assertThat(verdict.group(3))
                .isEqualTo(result.status() == 124 ? "is deadlocked" : "has failed with status " + result.status());
        int run = Integer.parseInt(verdict.group(1));
        assertThat(Long.parseLong(verdict.group(2))).isEqualTo(FIRST_SEED + run - 1);
        Replayed.of(incident).assertFaithful();
        assertThat(shell.temporaryFiles()).isEmptyDirectory();
        return OptionalInt.of(run);
    }

    @Test
    void chaosFindsAWindowWithNoCallInIt() throws Exception {
        assertThat(hunt("rare/order_publish_before_fill.c")).isPresent();
    }

    @Test
    void aDeadlockIsAFailure() throws Exception {
        assertThat(hunt("rare/wakeup_test_outside_lock.c")).isPresent();
    }

    @Test
    void eightOfTenRareRacesAreFound() throws Exception {
        assumeTrue(IS_LONG_FORM, "it belongs to bin/test-long");
        List<String> programs = races();
        String counter = TestPrograms.build("fixtures/count_failures.c").toString();
        int found = 0;
        for (String program : programs) {
            // Those that sleep would take minutes one after the other.
            boolean sleeps =
                    Files.readString(TestPrograms.SOURCES.resolve(program)).matches("(?s).*sleep_ms\\(\\d\\d.*");
            int failures = Integer.parseInt(Native.run(
                            directory,
                            counter,
                            String.valueOf(NATIVE_RUNS),
                            sleeps ? "32" : "1",
                            TestPrograms.build(program).toString())
                    .output()
                    .lines()
                    .reduce((earlier, later) -> later)
                    .orElseThrow());
            OptionalInt run = hunt(program);
            System.out.printf(
                    "%s: %d of %d native runs fail; chaos: %s%n",
                    program, failures, NATIVE_RUNS, run.isPresent() ? "run " + run.getAsInt() : "not found");
            found += run.isPresent() && failures * 1000 < NATIVE_RUNS ? 1 : 0;
        }
        assertThat(programs).hasSize(10);
        assertThat(found).as("races that are rare, and found").isGreaterThanOrEqualTo(8);
    }

    private static List<String> races() throws IOException {
        try (Stream<Path> files = Files.list(TestPrograms.SOURCES.resolve("rare"))) {
            return files.map(file -> "rare/" + file.getFileName()).sorted().toList();
        }
    }

    @Test
    void onlyTheFailingRunIsKept() throws Exception {
        String third = "sh -c 'echo x >> runs; wc -l < runs; test $(wc -l < runs) -ne 3 || exit 7'";
        BashSession.Result passed = shell.run("forensics record --until-failure --max-runs 1 -o out -- " + third)
                .succeeded();
        assertThat(passed.err()).isEqualTo("forensics: no failure in 1 run\n");
        assertThat(directory.resolve("out")).doesNotExist();

        assertThat(shell.run("forensics record --until-failure -o out -- " + third))
                .isEqualTo(new BashSession.Result(7, "2\n3\n", "forensics: run 2 has failed with status 7\n"));
        assertThat(Replayed.of(directory.resolve("out")).assertFaithful().stdout())
                .isEqualTo("3\n");
    }

    @Test
    void aRunThatOutlastsItsDeadlineIsKeptAndKilled() throws Exception {
        BashSession.Result result = shell.run(
                "forensics record --until-failure --timeout 600ms -o out -- sh -c 'sleep 60 & echo $!; wait'");

        assertThat(result.status()).isEqualTo(124);
        assertThat(result.err()).isEqualTo("forensics: run 1 has not ended after 600ms\n");
        // A busy machine may not get as far as the child.
        assertThat(result.out().lines())
                .as("at most a zombie")
                .allMatch(
                        child -> ProcFiles.link(Integer.parseInt(child), "exe").isEmpty());
        Replayed.of(directory.resolve("out")).assertFaithful();
    }

    @Test
    void eachRunReadsAnInputFileFromWhereTheFirstBegan() throws Exception {
        Files.writeString(directory.resolve("input"), "skipped\nline\n");
        Files.writeString(directory.resolve("out"), "earlier");

        assertThat(shell.run("{ read; forensics record --until-failure --max-runs 2 -o out -- grep .; } < input"))
                .isEqualTo(new BashSession.Result(0, "line\nline\n", "forensics: no failure in 2 runs\n"));
        assertThat(directory.resolve("out")).hasContent("earlier");
    }

    @Test
    void anInterruptionIsNoFailure() throws Exception {
        try (BashSession.Running running = shell.start("exec forensics record --until-failure -o out --"
                + " sh -c 'test -e again || exec touch again; echo second; exec sleep 60'")) {
            running.awaitOutput("second");
            running.process().toHandle().destroy();
            BashSession.Result result = running.finish();
            assertThat(result.status()).isEqualTo(143);
            assertThat(result.err()).contains("interrupted in run 2");
        }
        assertThat(directory.resolve("out")).doesNotExist();
    }

    @Test
    void optionsThatMakeNoSenseAreRefused() throws Exception {
        shell.run("forensics record --max-runs 3 -o out -- true").refusedWith("needs --until-failure");
        shell.run("forensics record --chaos --mode observe -o out -- true").refusedWith("--mode exact");
    }
}

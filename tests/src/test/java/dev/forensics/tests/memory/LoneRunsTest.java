package dev.forensics.tests.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.forensics.record.api.RecordingMode;
import dev.forensics.tests.support.ForcedSwitches;
import dev.forensics.tests.support.ParallelWorkers;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.TestPrograms;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Processes of an exact group that run without the token. */
class LoneRunsTest {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path directory;

    private Recorded start(String scenario) throws IOException {
        return new Recorded(
                directory,
                Recorded.whole(),
                List.of(TestPrograms.build("fixtures/lone_runs.c").toString(), scenario));
    }

    private static void assertRanInParallel(Recorded run) throws IOException {
        assertThat(run.awaitEnd()).as(run::stderr).isZero();
        assertThat(run.status().modes().parallelRuns()).as("parallel runs").isPositive();
    }

    @ParameterizedTest
    @ValueSource(strings = {"cache", "pieces", "crash"})
    void whatTheyReadAndHowTheyEndReplays(String scenario) throws IOException {
        try (Recorded run = start(scenario)) {
            assertRanInParallel(run);
            run.seal();
            assertThat(Replayed.of(run.incident()).assertFaithful().stdout()).isEqualTo(run.stdout());
        }
    }

    @Test
    void theKernelCanStillMarkTheRobustLockOfAKilledWorker() throws IOException {
        try (Recorded run = start("robust").allowObserving()) {
            assertRanInParallel(run);
        }
    }

    @Test
    void modeAutoReturnsToExactnessWhileBothWorkersStayBusy() throws IOException {
        try (Recorded run = new Recorded(
                        directory,
                        Recorded.whole().mode(RecordingMode.AUTO),
                        List.of(TestPrograms.build(ParallelWorkers.PROGRAM).toString(), "serve"))
                .allowObserving()) {
            await().atMost(PATIENCE)
                    .until(() -> run.status().pids().size() == 3
                            && ForcedSwitches.force(run.status().pids().get(0)));
            // Each stall of the machine would end exactness again, and put off the return for longer.
            ForcedSwitches.setBudget(run.recording().pid(), ForcedSwitches.NO_BUDGET);
            long runsBefore = run.status().modes().parallelRuns();

            await().atMost(PATIENCE).until(() -> run.status().modes().parallelRuns() > runsBefore + 100);

            Files.createFile(Recorded.workIn(directory).resolve("stop"));
            assertThat(run.awaitEnd()).as(run::stderr).isZero();
            run.seal();
            Replayed.of(run.incident()).assertExactStretchesFaithful();
        }
    }
}

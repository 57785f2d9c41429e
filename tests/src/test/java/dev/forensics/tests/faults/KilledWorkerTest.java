package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.forensics.tests.support.ParallelWorkers;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

class KilledWorkerTest {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    @Test
    void theOthersGoOnExactlyAfterOneIsKilledWhileItRunsAlone(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory)
            throws IOException {
        try (Recorded run = ParallelWorkers.start(directory, "kill").allowObserving()) {
            int victim = await().atMost(PATIENCE)
                    .until(() -> ParallelWorkers.numbersAfter("stuck ", run.stdout()), pids -> !pids.isEmpty())
                    .get(0);
            await().atMost(PATIENCE).until(() -> ParallelWorkers.runsAlone(victim));

            ProcessHandle.of(victim).orElseThrow().destroyForcibly();

            await().atMost(PATIENCE).until(() -> !run.status().pids().contains(victim));
            await().atMost(PATIENCE).until(() -> run.status().modes().observedGroups() == 0);
            Files.createFile(Recorded.workIn(directory).resolve("stop"));
            assertThat(run.awaitEnd()).as(run::stderr).isZero();
            assertThat(run.seal().stretches())
                    .allMatch(stretch -> stretch.isExact() || stretch.reason().equals("holder_killed"));
            Replayed replayed = Replayed.of(run.incident()).assertExactStretchesFaithful();
            assertThat(replayed.result().endReplayed()).isTrue();
            assertThat(replayed.stdout()).contains("jobs ");
        }
    }
}

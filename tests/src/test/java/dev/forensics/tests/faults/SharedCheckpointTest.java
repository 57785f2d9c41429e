package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.linux.proc.PageMap;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.tests.support.ForcedSwitches;
import dev.forensics.tests.support.Replayed;
import dev.forensics.trace.manifest.Manifest.Trigger;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Shared memory is compared while its group runs. Replay verifies each checkpoint, so one wrong page is a divergence. */
@Timeout(300)
class SharedCheckpointTest {
    private static final long SEED = Long.getLong("forensics.seed", 1);

    @TempDir
    Path directory;

    @Test
    void moreThanAPauseCouldReadStaysExact() throws IOException {
        assumeTrue(PageMap.canScan(), "write tracking needs Linux 6.7");
        RecordingOptions options = new RecordingOptions()
                .mode(RecordingMode.AUTO)
                .tokenWaitBudget(1000)
                .checkpointInterval(Duration.ofHours(1));
        try (Writers writers = new Writers(directory, options, "share", 128)) {
            writers.next("shared");
            Waiting.until(
                    "a checkpoint from exact to exact",
                    () -> {
                        writers.awaitExactness();
                        int switches = writers.switches.size();
                        writers.recorder.checkpoint();
                        return writers.switches.size() - switches;
                    },
                    switches -> switches == 0);
            assertThat(replay(writers)).isPositive();
        }
    }

    /** While a group is observed, the recorder hears of no new mapping and of no write through a descriptor. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void writesThatLeaveNoMarkAreNotMissed(boolean returnsOften) throws IOException {
        RecordingOptions options = Stage.unhurried().checkpointInterval(Duration.ofHours(1));
        try (Writers writers = new Writers(directory, options, returnsOften ? "race-files" : "race", SEED)) {
            while (!writers.hasOutput()) {
                if (returnsOften && ForcedSwitches.force(writers.pid)) {
                    writers.awaitExactness();
                }
                writers.recorder.checkpoint();
            }
            writers.next("played");
            assertThat(replay(writers))
                    .as("checkpoints verified, seed %d", SEED)
                    .isPositive();
        }
    }

    private static int replay(Writers writers) {
        return Replayed.of(writers.seal(Trigger.SNAPSHOT))
                .assertExactStretchesFaithful()
                .result()
                .checkpointsVerified();
    }
}

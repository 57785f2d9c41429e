package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.abi.Signals;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.api.RecordingOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** When a service stops waiting for its recorder. {@link StallMeasurementTest} has the times. */
@Timeout(300)
class SlowRecorderTest {
    @TempDir
    Path directory;

    /** A single wait would outlast the test. */
    @Test
    void nobodyWaitsForADaemonThatIsStoppedOrDead() throws IOException {
        try (Puppet puppet = new Puppet(directory);
                SmallDisk disk = new SmallDisk(directory.resolve("disk"))) {
            Files.writeString(directory.resolve("puppet.pid"), puppet.pid + "\n");
            try (MortalDaemon daemon = new MortalDaemon(directory, disk, List.of("puppet"), "stall-limit: 10m")) {
                Waiting.until("the recording", () -> daemon.status("puppet"), status -> status.checkpoints() > 0);
                doAllChores(puppet);
                assertThat(puppet.unseenExecs()).isZero();
                // A timer that is left from its last exec may wake the daemon once more.
                Waiting.until(
                        "an exec that is not followed",
                        () -> {
                            Waiting.stop(daemon.pid());
                            doAllChores(puppet);
                            return puppet.unseenExecs();
                        },
                        unseen -> unseen > 0);
                daemon.signal(Signals.SIGCONT);
                Waiting.until(
                        "an exec that is followed again",
                        () -> {
                            int before = puppet.unseenExecs();
                            Chore.EXEC.giveTo(puppet);
                            return puppet.unseenExecs() - before;
                        },
                        missed -> missed == 0);
                daemon.kill();
                doAllChores(puppet);
            }
        }
    }

    private static void doAllChores(Puppet puppet) throws IOException {
        for (Chore chore : Chore.values()) {
            chore.giveTo(puppet);
        }
    }

    /** No wait reaches its own deadline. The stops are the clock: each lets the recorder answer about once. */
    @Test
    @SuppressWarnings("removal")
    void waitsInARowShareOneDeadlineAlsoAcrossProcesses() throws Exception {
        RecordingOptions options =
                new RecordingOptions().mode(RecordingMode.AUTO).stallLimit(Duration.ofSeconds(1));
        try (Stage stage = new Stage(directory, options)) {
            Thread recorder = Waiting.threadNamed("record " + Stage.NAME);
            FutureTask<Long> request = new FutureTask<>(() -> stage.puppet.ask("forks-in-turn", 100));
            int stops = 0;
            for (; !request.isDone(); stops++) {
                recorder.suspend();
                try {
                    if (stops == 0) {
                        new Thread(request).start();
                    }
                    LockSupport.parkNanos(200_000_000);
                } finally {
                    recorder.resume();
                }
                LockSupport.parkNanos(300_000);
            }
            assertThat(request.get()).isEqualTo(100);
            // Five use up the deadline, and a busy machine needs more for the remaining forks. Without it, each takes
            // one.
            assertThat(stops).isLessThan(60);
            stage.assertResumes(stage.puppet.pid);
        }
    }
}

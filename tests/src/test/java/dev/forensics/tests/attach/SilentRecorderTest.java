package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.record.ServiceRecorder;
import dev.forensics.record.api.RecorderListener;
import dev.forensics.tests.support.Recorded;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What a program does while its recorder does not answer. */
@Timeout(120)
class SilentRecorderTest implements RecorderListener {
    private final AtomicBoolean freezes = new AtomicBoolean();
    private final CompletableFuture<Boolean> frozen = new CompletableFuture<>();
    private final CompletableFuture<Boolean> thawed = new CompletableFuture<>();

    @Override
    public void checkpointTaken(long pauseNs) {
        if (freezes.get()) {
            frozen.complete(true);
            thawed.join();
        }
    }

    @Test
    void aProgramThatHasGivenUpRootIsAttachedLater(@TempDir Path directory) throws IOException {
        assumeTrue(System.getProperty("user.name").equals("root"), "changing the user takes root");
        try (Target target = new Target(directory, Target.fixture("gives_up_root"));
                ServiceRecorder recorder =
                        ServiceRecorder.open("test", directory.resolve("ring"), Recorded.whole(), this)) {
            assertThat(target.nextLine()).isEqualTo("ready");
            freezes.set(true);
            int worker;
            try {
                recorder.attach(target.pidOf("gives_up_root"));
                frozen.join();
                worker = Integer.parseInt(target.ask('x'));
            } finally {
                thawed.complete(true);
            }
            target.await(
                    "an agent in the worker",
                    () -> ProcFiles.text(worker, "maps").contains(Long.toHexString(Abi.ARENA_START) + "-"));
        }
    }

    /** The recorder cannot let mappings merge, and the program must not notice. */
    @Test
    void mremapStillTakesNeighboursAsOne(@TempDir Path directory) throws IOException {
        try (Target target = new Target(directory, Target.fixture("grows_downwards"));
                ServiceRecorder recorder =
                        ServiceRecorder.open("test", directory.resolve("ring"), Recorded.whole(), this)) {
            assertThat(target.nextLine()).isEqualTo("ready");
            assertThat(target.ask('a')).isEqualTo("added");
            freezes.set(true);
            try {
                recorder.attach(target.pidOf("grows_downwards"));
                frozen.join();
                assertThat(target.ask('a')).isEqualTo("added");
                assertThat(target.ask('a')).isEqualTo("added");
                assertThat(target.ask('m')).isEqualTo("moved");
            } finally {
                thawed.complete(true);
            }
        }
    }
}

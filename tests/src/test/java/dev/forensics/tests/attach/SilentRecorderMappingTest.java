package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;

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

/** A recorder that does not answer cannot let mappings merge, and the program must not notice. */
@Timeout(120)
class SilentRecorderMappingTest implements RecorderListener {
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

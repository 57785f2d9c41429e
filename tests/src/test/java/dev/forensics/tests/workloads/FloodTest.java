package dev.forensics.tests.workloads;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.record.api.RecordingOptions;
import dev.forensics.tests.support.Recorded;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A program that reads faster than its events can be stored. */
class FloodTest {
    private static final long READ_BYTES = 384L << 20;

    @Test
    void checkpointsGoOnSoThatTheRingStaysBounded(@TempDir Path directory) throws IOException {
        String reader = """
                import os
                noise = open("noise", "w+b", buffering=0)
                noise.write(os.urandom(1 << 20))
                for _ in range(%d >> 20):
                    os.pread(noise.fileno(), 1 << 20, 0)
                """.formatted(READ_BYTES);
        RecordingOptions options = new RecordingOptions().arenaBytes(4 << 20).maxRingBytes(16 << 20);
        try (Recorded run = new Recorded(directory, options, List.of("/usr/bin/python3", "-c", reader))) {
            assertThat(Workloads.replayToEnd("flood", run).result().fromStart()).isFalse();
            assertThat(Files.size(run.incident())).isLessThan(READ_BYTES / 2);
        }
    }
}

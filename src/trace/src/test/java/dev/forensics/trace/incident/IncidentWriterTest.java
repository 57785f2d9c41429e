package dev.forensics.trace.incident;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.trace.frame.FrameEncoder;
import dev.forensics.trace.frame.FrameType;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IncidentWriterTest {
    @Test
    void anIndexTooLargeForMemoryIsWholeAndLeavesNoFile(@TempDir Path directory) throws IOException {
        Path path = directory.resolve("incident");
        try (FrameEncoder encoder = new FrameEncoder();
                IncidentWriter out = new IncidentWriter(path)) {
            out.accept(encoder.encode(FrameType.MANIFEST, 0, 0, new byte[1]));
            out.accept(encoder.encode(FrameType.FILE_TABLE, 0, 0, new byte[0]));
            for (int stream = 1; stream <= 9000; stream++) {
                out.accept(encoder.encode(FrameType.EVENTS, 0, stream, new byte[1]));
            }
            out.commit(encoder);
        }

        try (IncidentFile file = IncidentFile.open(path)) {
            file.verify();
            assertThat(file.chunks()).hasSize(9000);
        }
        assertThat(directory.toFile().list()).containsExactly("incident");
    }
}

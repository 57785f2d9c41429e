package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.record.api.RecordingMode;
import dev.forensics.tests.support.Recorded;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Writes through a descriptor to a mapped file, by a process that reports no such change. */
class ObservedFileWritesTest {
    private static final String WRITER = """
            import mmap, os, sys, time
            writer = os.open(sys.argv[1], os.O_WRONLY | os.O_APPEND)
            view = mmap.mmap(os.open(sys.argv[1], os.O_RDONLY), 0, mmap.MAP_PRIVATE, mmap.PROT_READ)
            os.write(writer, b"before it is watched")
            print("mapped", flush=True)
            while not os.path.exists(sys.argv[2]):
                time.sleep(0.01)
            os.write(writer, b"more")
            os._exit(0)
            """;

    @TempDir
    Path directory;

    @Test
    void itsOwnAreNoChangeFromOutside() throws IOException {
        Path data = Files.writeString(directory.resolve("data"), "content");
        Path go = directory.resolve("go");
        List<String> command = List.of("/usr/bin/python3", "-c", WRITER, data.toString(), go.toString());
        try (Recorded recorded = new Recorded(directory, Recorded.whole().mode(RecordingMode.OBSERVE), command)) {
            Waiting.until("the mapping", recorded::stdout, printed -> printed.contains("mapped"));
            recorded.recording().recorder().checkpoint();
            Files.createFile(go);
            assertThat(recorded.awaitEnd()).isZero();
            assertThat(recorded.warnings()).noneMatch(warning -> warning.contains("from outside"));
        }
    }
}

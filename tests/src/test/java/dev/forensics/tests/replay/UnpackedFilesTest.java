package dev.forensics.tests.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.debug.travel.Timeline;
import dev.forensics.tests.support.Native;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.incident.IncidentFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UnpackedFilesTest {
    /** The MiB that the replays of this JVM hold of mapped files. */
    private static long heldMebibytes(Path directory) {
        String script = "find /proc/$0/fd -lname '/memfd:forensics-files*' -exec stat -L -c %b {} +";
        String blocks = Native.run(
                        directory,
                        "sh",
                        "-c",
                        script,
                        String.valueOf(ProcessHandle.current().pid()))
                .output();
        return blocks.lines().mapToLong(Long::parseLong).sum() * 512 >> 20;
    }

    @Test
    void replayLetsGoOfFilesThatAreNoLongerMappedAndOfNoOther(@TempDir Path directory) throws IOException {
        List<String> command =
                List.of(TestPrograms.build("fixtures/many_mapped_files.c").toString());
        try (Recorded run = new Recorded(directory, Recorded.whole(), command)) {
            assertThat(run.awaitEnd()).isZero();
            run.seal();
            assertThat(run.stdout()).endsWith("file-11\nfile-0 file-1\n");
            try (IncidentFile file = IncidentFile.open(run.incident());
                    Timeline timeline = Timeline.open(file, 0)) {
                // On the way, it checks all that the program prints.
                timeline.seekEvent(timeline.lastEvent());

                assertThat(heldMebibytes(directory)).isBetween(64L, 352L);
            }
        }
    }
}

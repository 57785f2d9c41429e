package dev.forensics.tests.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.replay.ReplayOptions;
import dev.forensics.replay.Replayer;
import dev.forensics.tests.support.Native;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.incident.IncidentFile;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UnpackedFilesTest {
    /** The MiB that the replays of this JVM hold of mapped files. */
    private static long heldMebibytes(Path directory) {
        // Other descriptors close meanwhile, and find complains of them.
        String script = "find /proc/$0/fd -lname '/memfd:forensics-files*' -exec stat -L -c %b {} + 2>/dev/null";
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
            long before = heldMebibytes(directory);
            List<Long> held = new ArrayList<>();
            // It prints once, as it ends. Time travel would hold more, as its snapshots happen to fall.
            ByteArrayOutputStream out = new ByteArrayOutputStream() {
                @Override
                public synchronized void write(byte[] bytes, int offset, int length) {
                    held.add(heldMebibytes(directory) - before);
                    super.write(bytes, offset, length);
                }
            };
            try (IncidentFile file = IncidentFile.open(run.incident())) {
                assertThat(Replayer.replay(file, new ReplayOptions(0, 0, out, out, warning -> {}))
                                .divergences())
                        .isEmpty();
            }

            assertThat(out.toString(StandardCharsets.US_ASCII)).isEqualTo(run.stdout());
            assertThat(held).isNotEmpty().allSatisfy(each -> assertThat(each).isBetween(64L, 352L));
        }
    }
}

package dev.forensics.trace.ring;

import dev.forensics.trace.disk.Disk;
import dev.forensics.trace.frame.Frame;
import dev.forensics.trace.frame.FrameEncoder;
import dev.forensics.trace.frame.FrameType;
import dev.forensics.trace.ring.queue.QueueWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads the classes and native libraries of the write path by using a queue that is then deleted. */
final class RingWarmUp {
    private RingWarmUp() {}

    static void run() {
        try (FrameEncoder encoder = new FrameEncoder()) {
            Frame frame = encoder.encode(FrameType.NOTE, 0, 0, new byte[1]);
            Path directory = Files.createTempDirectory("forensics-warm-up");
            try (QueueWriter writer = new QueueWriter(directory.resolve("queue"), Disk.HEADROOM_BYTES)) {
                writer.reserve(frame.length(), Disk.HEADROOM_BYTES);
                writer.append(frame);
            } finally {
                Disk.deleteTree(directory);
            }
        } catch (IOException expected) {
            // Without a temporary directory, the first append does the loading.
        }
    }
}

package dev.forensics.trace.ring.queue;

import dev.forensics.trace.disk.DamageException;
import dev.forensics.trace.frame.Frame;
import dev.forensics.trace.frame.FrameSink;
import dev.forensics.trace.frame.FrameType;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Predicate;

/** The first frames of one queue. Being a value, it lets a snapshot ignore what is appended later. */
public record QueuePart(Path directory, int frameCount, int noteCount) {
    public QueuePart plus(FrameType type) {
        return new QueuePart(directory, frameCount + 1, noteCount + (type == FrameType.NOTE ? 1 : 0));
    }

    public void forEach(Predicate<FrameType> wanted, FrameSink sink) throws IOException {
        if (frameCount == 0) {
            return;
        }
        try (QueueReader reader = new QueueReader(directory)) {
            for (int i = 0; i < frameCount; i++) {
                Frame frame = reader.next(wanted);
                if (frame == null) {
                    throw new DamageException("a queue has lost its end");
                }
                if (wanted.test(frame.header.type())) {
                    sink.accept(frame);
                }
            }
        }
    }
}

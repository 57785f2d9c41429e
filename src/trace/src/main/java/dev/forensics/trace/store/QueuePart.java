package dev.forensics.trace.store;

import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Predicate;

/** The first frames of one queue. Being a value, it lets a snapshot ignore what is appended later. */
record QueuePart(Path directory, int frameCount, int noteCount) {
    QueuePart plus(FrameType type) {
        return new QueuePart(directory, frameCount + 1, noteCount + (type == FrameType.NOTE ? 1 : 0));
    }

    void forEach(Predicate<FrameType> wanted, FrameSink sink) throws IOException {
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

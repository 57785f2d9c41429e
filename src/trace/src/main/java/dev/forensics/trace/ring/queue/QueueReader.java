package dev.forensics.trace.ring.queue;

import dev.forensics.trace.disk.DamageException;
import dev.forensics.trace.disk.Disk;
import dev.forensics.trace.frame.FormatLimits;
import dev.forensics.trace.frame.Frame;
import dev.forensics.trace.frame.FrameHeader;
import dev.forensics.trace.frame.FrameType;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Predicate;
import net.openhft.chronicle.bytes.Bytes;
import net.openhft.chronicle.queue.ExcerptTailer;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueue;
import net.openhft.chronicle.wire.DocumentContext;
import org.jspecify.annotations.Nullable;

/** Reads the complete frames of a queue, which a writer may still be appending to. It writes nothing. */
public final class QueueReader implements AutoCloseable {
    private static final int MAX_FRAME_BYTES =
            FrameHeader.BYTES + FrameHeader.maxBodyLength(FormatLimits.MAX_PAYLOAD_BYTES);

    private final SingleChronicleQueue queue;
    private final ExcerptTailer tailer;
    private byte[] buffer = new byte[FrameHeader.BYTES];

    public QueueReader(Path directory) throws IOException {
        SingleChronicleQueue opened = null;
        try {
            opened = Queues.open(directory, true);
            queue = opened;
            tailer = queue.createTailer();
        } catch (RuntimeException e) {
            if (opened != null) {
                opened.close();
            }
            throw new IOException("a queue cannot be opened (" + Disk.reason(e) + ")", e);
        }
    }

    /** The next frame, or null at the end. Of a frame that is not wanted, only the header is read. */
    @Nullable
    public Frame next(Predicate<FrameType> wanted) throws IOException {
        try {
            return assemble(wanted);
        } catch (RuntimeException e) {
            throw new DamageException("a queue cannot be read (" + Disk.reason(e) + ")", e);
        }
    }

    private @Nullable Frame assemble(Predicate<FrameType> wanted) throws DamageException {
        FrameHeader header = null;
        int filled = 0;
        while (header == null || filled < header.frameLength()) {
            try (DocumentContext document = tailer.readingDocument()) {
                if (!document.isPresent()) {
                    return null;
                }
                Bytes<?> in = Objects.requireNonNull(document.wire()).bytes();
                int frameLength = in.readInt();
                int count = Math.min(Queues.FRAGMENT_BYTES, frameLength - filled);
                if (in.readInt() != filled
                        || count < 0
                        || count > in.readRemaining()
                        || frameLength > MAX_FRAME_BYTES) {
                    throw new DamageException("a queue's fragments do not fit together");
                }
                if (frameLength == 0) {
                    continue;
                }
                int start = filled;
                if (header == null) {
                    in.read(buffer, 0, FrameHeader.BYTES);
                    header = FrameHeader.parse(buffer, 0);
                    start = FrameHeader.BYTES;
                }
                filled += count;
                if (wanted.test(header.type())) {
                    if (buffer.length < frameLength) {
                        buffer = Arrays.copyOf(buffer, frameLength + frameLength / 8);
                    }
                    in.read(buffer, start, filled - start);
                }
            }
        }
        return new Frame(header, buffer);
    }

    @Override
    public void close() {
        try (queue) {
            tailer.close();
        }
    }
}

package dev.forensics.trace.ring.queue;

import dev.forensics.trace.disk.Disk;
import dev.forensics.trace.disk.NativeFile;
import dev.forensics.trace.frame.Frame;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import net.openhft.chronicle.bytes.Bytes;
import net.openhft.chronicle.queue.ExcerptAppender;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueue;
import net.openhft.chronicle.wire.DocumentContext;

/**
 * Appends frames to a new queue.
 *
 * <p>Chronicle writes through a mapping of a sparse file, where a full disk means SIGBUS. So disk blocks are allocated
 * ahead of the writes, where a full disk means an error.
 */
public final class QueueWriter implements AutoCloseable {
    /** Chronicle cannot open a queue whose creation was cut short, so a queue counts only once it has this file. */
    public static final String READY_FILE = "ready";

    /** More than Chronicle's own headers and indexes can add to a small frame. */
    private static final int SLACK_BYTES = 16 << 10;

    private static final int MIN_GROWTH_BYTES = 32 << 10;
    private static final int MAX_GROWTH_BYTES = 1 << 20;

    private final Path directory;
    private final SingleChronicleQueue queue;
    private final ExcerptAppender appender;
    private final NativeFile dataFile;
    private long position;
    private long allocated;

    public QueueWriter(Path directory, long headroom) throws IOException {
        this.directory = directory;
        Files.createDirectory(directory);
        SingleChronicleQueue opened = null;
        try {
            Disk.requireFree(directory, headroom);
            opened = Queues.open(directory, false);
            queue = opened;
            appender = queue.createAppender();
            // The ring's lock orders all uses, but the thread that closes need not be the one that wrote.
            appender.singleThreadedCheckDisabled(true);
            // An empty fragment makes Chronicle create its file.
            writeFragment(new byte[0], 0, 0);
            Files.createFile(directory.resolve(READY_FILE));
            dataFile = NativeFile.openOrCreate(findDataFile(directory));
        } catch (IOException | RuntimeException | InternalError e) {
            if (opened != null) {
                opened.close();
            }
            Disk.deleteTree(directory);
            throw new IOException(Disk.reason(e), e);
        }
    }

    private static Path findDataFile(Path directory) throws IOException {
        return Disk.list(directory).stream()
                .filter(file -> Disk.name(file).endsWith(Queues.DATA_SUFFIX))
                .findFirst()
                .orElseThrow(() -> new IOException("the queue has no file"));
    }

    public long size() {
        return position;
    }

    /** Makes room for a frame. The writer stays usable if this fails. */
    public void reserve(int frameLength, long headroom) throws IOException {
        long needed = position + frameLength + frameLength / 256 + SLACK_BYTES;
        if (needed > allocated) {
            long growth = needed - allocated + Math.max(MIN_GROWTH_BYTES, Math.min(MAX_GROWTH_BYTES, position / 16));
            Disk.requireFree(directory, growth + headroom);
            dataFile.allocate(allocated, growth);
            allocated += growth;
        }
    }

    /** If this fails, the frame is invisible and the writer must be closed. */
    public void append(Frame frame) throws IOException {
        try {
            for (int offset = 0; offset < frame.length(); offset += Queues.FRAGMENT_BYTES) {
                writeFragment(frame.bytes, frame.length(), offset);
            }
        } catch (RuntimeException | InternalError e) {
            // InternalError is how the JVM reports a fault in a mapping.
            throw new IOException(Disk.reason(e), e);
        }
    }

    private void writeFragment(byte[] frame, int frameLength, int offset) {
        try (DocumentContext document = appender.writingDocument()) {
            try {
                Bytes<?> out = Objects.requireNonNull(document.wire()).bytes();
                out.writeInt(frameLength).writeInt(offset);
                out.write(frame, offset, Math.min(Queues.FRAGMENT_BYTES, frameLength - offset));
                position = out.writePosition();
            } catch (RuntimeException | InternalError e) {
                document.rollbackOnClose();
                throw e;
            }
        }
    }

    @Override
    public void close() {
        try (dataFile;
                queue) {
            appender.close();
        }
    }
}

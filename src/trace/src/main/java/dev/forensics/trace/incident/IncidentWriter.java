package dev.forensics.trace.incident;

import dev.forensics.trace.disk.AtomicFile;
import dev.forensics.trace.frame.FormatLimits;
import dev.forensics.trace.frame.Frame;
import dev.forensics.trace.frame.FrameEncoder;
import dev.forensics.trace.frame.FrameHeader;
import dev.forensics.trace.frame.FrameSink;
import dev.forensics.trace.frame.FrameType;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;

/** Writes the frames that it is given, in constant memory, and adds the header, the index and the trailer. */
public final class IncidentWriter implements FrameSink, Closeable {
    private final AtomicFile file;
    private final byte[] buffer = new byte[256 << 10];
    private int buffered;
    private long flushed;
    private int frameCount;

    public IncidentWriter(Path path) throws IOException {
        file = new AtomicFile(path);
        byte[] header = IncidentLayout.mark(IncidentLayout.HEADER_MAGIC, IncidentLayout.VERSION);
        write(header, header.length);
    }

    @Override
    public void accept(Frame frame) throws IOException {
        if (++frameCount > FormatLimits.MAX_FRAMES) {
            throw new IOException(
                    "the recording has more than " + FormatLimits.MAX_FRAMES + " chunks and needs a shorter window");
        }
        frame.verifyChecksums();
        write(frame.bytes, frame.length());
    }

    public void commit(FrameEncoder encoder) throws IOException {
        accept(encoder.encode(FrameType.END, 0, 0, new byte[0]));
        flush();
        byte[] header = new byte[FrameHeader.BYTES];
        long position = IncidentLayout.MARK_BYTES;
        for (int i = 0; i < frameCount; i++) {
            file.data().read(position, header, 0, header.length);
            write(header, header.length);
            position += FrameHeader.parse(header, 0).frameLength();
        }
        write(IncidentLayout.mark(IncidentLayout.TRAILER_MAGIC, frameCount), IncidentLayout.MARK_BYTES);
        flush();
        file.commit();
    }

    private void write(byte[] bytes, int length) throws IOException {
        int done = 0;
        while (done < length) {
            int count = Math.min(length - done, buffer.length - buffered);
            System.arraycopy(bytes, done, buffer, buffered, count);
            buffered += count;
            done += count;
            if (buffered == buffer.length) {
                flush();
            }
        }
    }

    private void flush() throws IOException {
        file.data().write(flushed, buffer, 0, buffered);
        flushed += buffered;
        buffered = 0;
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}

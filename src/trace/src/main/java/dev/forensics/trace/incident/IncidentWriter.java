package dev.forensics.trace.incident;

import dev.forensics.trace.disk.AtomicFile;
import dev.forensics.trace.frame.FormatLimits;
import dev.forensics.trace.frame.Frame;
import dev.forensics.trace.frame.FrameEncoder;
import dev.forensics.trace.frame.FrameSink;
import dev.forensics.trace.frame.FrameType;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;

/** Writes the frames that it is given, in constant memory, and adds the header, the index and the trailer. */
public final class IncidentWriter implements FrameSink, Closeable {
    private static final int BUFFER_BYTES = 256 << 10;

    private final AtomicFile file;
    private final OutputStream out;
    private final IndexSpool index;
    private int frameCount;

    public IncidentWriter(Path path) throws IOException {
        this(IncidentTarget.plain(path));
    }

    public IncidentWriter(IncidentTarget target) throws IOException {
        index = new IndexSpool(target.path());
        file = new AtomicFile(target.path());
        try {
            out = new BufferedOutputStream(target.filter().before(file.data().appending()), BUFFER_BYTES);
            out.write(IncidentLayout.mark(IncidentLayout.HEADER_MAGIC, IncidentLayout.VERSION));
        } catch (IOException | RuntimeException e) {
            file.close();
            throw e;
        }
    }

    @Override
    public void accept(Frame frame) throws IOException {
        if (++frameCount > FormatLimits.MAX_FRAMES) {
            throw new IOException(
                    "the recording has more than " + FormatLimits.MAX_FRAMES + " chunks and needs a shorter window");
        }
        frame.verifyChecksums();
        out.write(frame.bytes, 0, frame.length());
        index.add(frame.bytes);
    }

    public void commit(FrameEncoder encoder) throws IOException {
        accept(encoder.encode(FrameType.END, 0, 0, new byte[0]));
        index.copyTo(out);
        out.write(IncidentLayout.mark(IncidentLayout.TRAILER_MAGIC, frameCount));
        out.close();
        file.commit();
    }

    @Override
    public void close() throws IOException {
        try (file) {
            index.close();
        }
    }
}

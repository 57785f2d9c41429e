package dev.forensics.trace.incident;

import dev.forensics.trace.disk.AtomicFile;
import dev.forensics.trace.frame.FrameHeader;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The frames' headers, until they are written as the index. An encrypted incident cannot be read back for them. */
final class IndexSpool implements Closeable {
    private final Path incident;
    private final byte[] rows = new byte[4096 * FrameHeader.BYTES];
    private int filled;
    /** Never committed. */
    private @Nullable AtomicFile overflow;

    IndexSpool(Path incident) {
        this.incident = incident;
    }

    void add(byte[] frame) throws IOException {
        if (filled == rows.length) {
            if (overflow == null) {
                overflow = new AtomicFile(incident);
            }
            overflow.data().appending().write(rows);
            filled = 0;
        }
        System.arraycopy(frame, 0, rows, filled, FrameHeader.BYTES);
        filled += FrameHeader.BYTES;
    }

    void copyTo(OutputStream out) throws IOException {
        if (overflow != null) {
            for (long position = 0; position < overflow.data().size(); position += rows.length) {
                out.write(overflow.data().read(position, rows.length));
            }
        }
        out.write(rows, 0, filled);
    }

    @Override
    public void close() throws IOException {
        if (overflow != null) {
            overflow.close();
        }
    }
}

package dev.forensics.replay;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.sys.Descriptor;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes what the replayed program sent to stdout and stderr. Groups and shares are not replayed in step, so with
 * several the output waits in memory, and is then put in the recorded order.
 */
final class OutputMerger implements AutoCloseable {
    static final int PIECE_BYTES = 1 << 20;

    private record Piece(long sequence, int stream, long position, int length) {}

    private final ReplayOptions options;
    private final @Nullable Descriptor spool;
    private final List<Piece> pieces = new ArrayList<>();
    private long spooledBytes;

    OutputMerger(ReplayOptions options, boolean needsSorting) {
        this.options = options;
        this.spool = needsSorting ? Descriptor.memoryFile("forensics-output", 0) : null;
    }

    synchronized void add(long sequence, int stream, byte[] bytes) {
        if (spool == null) {
            emit(stream, bytes);
        } else if (spool.write(spooledBytes, bytes, 0, bytes.length)) {
            pieces.add(new Piece(sequence, stream, spooledBytes, bytes.length));
            spooledBytes += bytes.length;
        } else {
            throw new ForensicsException(
                    "there is not enough memory to sort the output. Replay one process with --pid.");
        }
    }

    private void emit(int stream, byte[] bytes) {
        OutputStream out = stream == 1 ? options.stdout() : options.stderr();
        try {
            out.write(bytes);
            out.flush();
        } catch (IOException e) {
            throw new ForensicsException("cannot write the replayed output: " + e.getMessage(), e);
        }
    }

    void flush() {
        pieces.sort(Comparator.comparingLong(Piece::sequence));
        for (Piece piece : pieces) {
            byte[] bytes = new byte[piece.length];
            if (spool != null && spool.read(piece.position, bytes, 0, bytes.length) == bytes.length) {
                emit(piece.stream, bytes);
            }
        }
        pieces.clear();
    }

    @Override
    public void close() {
        if (spool != null) {
            spool.close();
        }
    }
}

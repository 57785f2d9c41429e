package dev.forensics.replay;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.sys.Descriptor;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Writes what the replayed program sent to stdout and stderr, in the order in which the writes began. Events show them
 * as they end, and groups and parts are not replayed in step, so output waits in memory until none can come before it.
 */
final class OutputMerger implements AutoCloseable {
    private record Piece(long sequence, int stream, long position, int length) {}

    private final ReplayOptions options;
    private final boolean hasOneSource;
    private final Descriptor spool = Descriptor.memoryFile("forensics-output", 0);
    private final List<Piece> pieces = new ArrayList<>();
    private long spooledBytes;

    OutputMerger(ReplayOptions options, boolean hasOneSource) {
        this.options = options;
        this.hasOneSource = hasOneSource;
    }

    synchronized void add(long sequence, int stream, byte[] bytes) {
        if (!spool.write(spooledBytes, bytes, 0, bytes.length)) {
            throw new ForensicsException(
                    "there is not enough memory to sort the output. Replay one process with --pid.");
        }
        pieces.add(new Piece(sequence, stream, spooledBytes, bytes.length));
        spooledBytes += bytes.length;
    }

    /** The source that calls this has nothing still to come that belongs before what it has added. */
    void sourceSettled() {
        if (hasOneSource) {
            flush();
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
            if (spool.read(piece.position, bytes, 0, bytes.length) == bytes.length) {
                emit(piece.stream, bytes);
            }
        }
        pieces.clear();
        spooledBytes = 0;
    }

    @Override
    public void close() {
        spool.close();
    }
}

package dev.forensics.record.arena;

import dev.forensics.agent.Abi;
import dev.forensics.record.api.OutputPiece;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;

/** The copy of one process's output (see output.h), and how far it has been read. The process may have written anything here. */
public final class OutputRing {
    private static final int CLAIMED = Abi.EVENT_BUFFER_AT_OUTPUT + Abi.OUTPUT_RING_AT_CLAIMED;
    private static final int PIECES = Abi.EVENT_BUFFER_AT_OUTPUT + Abi.OUTPUT_RING_AT_PIECES;
    private static final long LONGEST_COPY_NS = 1_000_000_000;

    /** {@code lacksSome} if output was overwritten before it could be read. */
    public record Taken(List<OutputPiece> pieces, boolean lacksSome) {}

    private final SharedWords words;
    private long position;
    private long awaitedPosition = -1;
    private long awaitedSinceNs;
    /** After a loss, until the start of a piece has been found. */
    private boolean isSearching;

    OutputRing(SharedWords words) {
        this.words = words;
    }

    public boolean hasUnread() {
        return words.getLong(CLAIMED) != position;
    }

    /** Stops at a piece that a thread is still copying, unless the process {@code hasEnded} or that takes too long. */
    public Taken take(long process, boolean hasEnded, long nowNs) {
        long claimed = words.getLong(CLAIMED) & -Abi.OUTPUT_ALIGNMENT;
        boolean lacksSome = isOverwritten(position, claimed);
        if (lacksSome) {
            position = claimed - Abi.OUTPUT_RING_BYTES;
            isSearching = true;
        }
        List<OutputPiece> pieces = new ArrayList<>();
        while (claimed - position > 0) {
            int at = PIECES + (int) Long.remainderUnsigned(position, Abi.OUTPUT_RING_BYTES);
            long bytes = words.getLong(at + Abi.OUTPUT_PIECE_AT_END) - position - Abi.OUTPUT_PIECE_AT_TEXT;
            if (bytes >= 0 && bytes <= Math.min(Abi.OUTPUT_TEXT_BYTES, claimed - position - Abi.OUTPUT_PIECE_AT_TEXT)) {
                OutputPiece piece = read(process, at, (int) bytes);
                VarHandle.acquireFence();
                if (isOverwritten(position, words.getLong(CLAIMED))) {
                    lacksSome = true;
                } else {
                    pieces.add(piece);
                }
                position += (Abi.OUTPUT_PIECE_AT_TEXT + bytes + Abi.OUTPUT_ALIGNMENT - 1) & -Abi.OUTPUT_ALIGNMENT;
                isSearching = false;
            } else if (isSearching || hasEnded || hasWaitedEnough(nowNs)) {
                position += Abi.OUTPUT_ALIGNMENT;
                isSearching = true;
            } else {
                break;
            }
        }
        isSearching &= claimed != position;
        return new Taken(pieces, lacksSome);
    }

    private static boolean isOverwritten(long position, long claimed) {
        return Long.compareUnsigned(claimed - position, Abi.OUTPUT_RING_BYTES) > 0;
    }

    private boolean hasWaitedEnough(long nowNs) {
        if (awaitedPosition != position) {
            awaitedPosition = position;
            awaitedSinceNs = nowNs;
        }
        return nowNs - awaitedSinceNs > LONGEST_COPY_NS;
    }

    private OutputPiece read(long process, int at, int bytes) {
        byte[] text = new byte[bytes];
        words.memory().bytes().get(at + Abi.OUTPUT_PIECE_AT_TEXT, text);
        return new OutputPiece(
                process,
                words.getInt(at + Abi.OUTPUT_PIECE_AT_TID),
                words.getInt(at + Abi.OUTPUT_PIECE_AT_STREAM) == 1 ? 1 : 2,
                words.getLong(at + Abi.OUTPUT_PIECE_AT_TIME_NS),
                text);
    }
}

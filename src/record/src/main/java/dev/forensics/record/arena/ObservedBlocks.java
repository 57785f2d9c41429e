package dev.forensics.record.arena;

import dev.forensics.agent.Abi;
import java.nio.ByteBuffer;

/** Reads the blocks of an event buffer that observed threads own (see observed.h), while they go on writing. */
public final class ObservedBlocks {
    private static final int MOST_BYTES = Abi.BLOCK_BYTES - Abi.OBSERVED_BLOCK_AT_RECORDS;
    private static final int COUNT_SHIFT = 16;

    private final SharedWords words;

    /** Gets whole records. */
    public interface Sink {
        /** Copies them, or returns false if there is no room. */
        boolean offer(ByteBuffer from, int offset, int bytes);

        /** What was last offered has turned out to be sound. Otherwise its owner was overwriting it. */
        void keep(int records);
    }

    ObservedBlocks(SharedWords words) {
        this.words = words;
    }

    /** False if the sink has had no room for something. */
    public boolean drain(Sink sink) {
        for (int word = 0; word < Abi.MAX_BLOCKS / Long.SIZE; word++) {
            long owned = words.getLong(Abi.EVENT_BUFFER_AT_OBSERVED_BLOCKS + word * Long.BYTES);
            for (; owned != 0; owned &= owned - 1) {
                int block = word * Long.SIZE + Long.numberOfTrailingZeros(owned);
                if (!drainBlock(Abi.EVENT_BUFFER_AT_BLOCKS + block * Abi.BLOCK_BYTES, sink)) {
                    return false;
                }
            }
        }
        return true;
    }

    private boolean drainBlock(int block, Sink sink) {
        long taken = words.getLong(block + Abi.OBSERVED_BLOCK_AT_TAKEN);
        int published = words.getInt(block + Abi.OBSERVED_BLOCK_AT_PUBLISHED);
        int from = (char) taken;
        int to = (char) published;
        if (to <= from || to > MOST_BYTES) {
            return true;
        }
        if (!sink.offer(words.memory().bytes(), block + Abi.OBSERVED_BLOCK_AT_RECORDS + from, to - from)) {
            return false;
        }
        long takenNow = taken >>> Integer.SIZE << Integer.SIZE | Integer.toUnsignedLong(published);
        if (words.swapLong(block + Abi.OBSERVED_BLOCK_AT_TAKEN, taken, takenNow)) {
            sink.keep((char) ((published >>> COUNT_SHIFT) - ((int) taken >>> COUNT_SHIFT)));
        }
        return true;
    }
}

package dev.forensics.record.arena;

import dev.forensics.agent.Abi;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import java.util.OptionalInt;
import java.util.concurrent.ThreadLocalRandom;

/** One process's events (see buffer.h), and how far they have been read. The process may have written anything here. */
public final class EventBuffer implements AutoCloseable {
    private static final int MADV_REMOVE = 9;
    private static final int BLOCKS = Abi.EVENT_BUFFER_AT_BLOCKS;

    public final ObservedBlocks observed;

    public final OutputRing output;
    private final NativeBuffer mapping;
    private final SharedWords words;
    private int slice = Abi.EVENT_BUFFER_AT_FIRST;
    private int nextSlice;
    private int bytesRead;
    private boolean isOpen;

    EventBuffer(NativeBuffer mapping) {
        this.mapping = mapping;
        this.words = new SharedWords(mapping, 0);
        this.observed = new ObservedBlocks(words);
        this.output = new OutputRing(words);
        beginGeneration();
    }

    /** Makes a buffer, and sends its file to the process that has the other end of the socket. */
    public static EventBuffer sendOver(Descriptor socket, boolean wantsOutput) {
        // Every buffer has the greatest size, which costs nothing, since an adopted agent may have other settings.
        int bytes = BLOCKS + Abi.MAX_BLOCKS * Abi.BLOCK_BYTES;
        try (Descriptor file = Descriptor.memoryFile("forensics-events", bytes)) {
            file.seal(false);
            EventBuffer buffer = new EventBuffer(
                    NativeBuffer.map(bytes, Kernel.PROT_READ | Kernel.PROT_WRITE, Kernel.MAP_SHARED, file.number()));
            buffer.words.setInt(Abi.EVENT_BUFFER_AT_WANTS_OUTPUT, wantsOutput ? 1 : 0);
            try {
                socket.send(file);
            } catch (RuntimeException e) {
                buffer.close();
                throw e;
            }
            return buffer;
        }
    }

    /** The number of the slice after the one being read, if there is one. */
    OptionalInt nextNumber() {
        nextSlice = words.getInt(slice + Abi.SLICE_AT_NEXT);
        boolean isSlice = nextSlice >= BLOCKS
                && nextSlice <= mapping.bytes().capacity() - Abi.SLICE_SIZE
                && nextSlice % Integer.BYTES == 0;
        return isSlice ? OptionalInt.of(words.getInt(nextSlice + Abi.SLICE_AT_NUMBER)) : OptionalInt.empty();
    }

    /** Goes on to the slice that {@link #nextNumber} has found, and gives back a block that it leaves. */
    void advance() {
        if (slice >= BLOCKS && blockOf(slice) != blockOf(nextSlice)) {
            free(blockOf(slice));
        }
        slice = nextSlice;
        bytesRead = 0;
    }

    private static int blockOf(int offset) {
        return (offset - BLOCKS) / Abi.BLOCK_BYTES;
    }

    private void free(int block) {
        if (block >= Abi.RESIDENT_BLOCKS) {
            discard(BLOCKS + block * Abi.BLOCK_BYTES, Abi.BLOCK_BYTES);
        }
        words.clearBits(Abi.EVENT_BUFFER_AT_USED_BLOCKS + block / Long.SIZE * Long.BYTES, 1L << block);
    }

    private void discard(int offset, int bytes) {
        Kernel.call(Call.MADVISE, mapping.address() + offset, bytes, MADV_REMOVE);
    }

    /** What has been published of the slice since the last read, or -1 if the number cannot be true. */
    int unreadBytes() {
        int published = words.getInt(slice + Abi.SLICE_AT_BYTES);
        int bytes = published & ~Abi.SLICE_IS_OPEN;
        isOpen = bytes != published;
        int room = BLOCKS + (blockOf(slice) + 1) * Abi.BLOCK_BYTES - slice - Abi.SLICE_SIZE;
        return bytes >= bytesRead && bytes <= room ? bytes - bytesRead : -1;
    }

    /** Whether its process ran alone at the last {@link #unreadBytes}, so that the slice may grow although others follow. */
    boolean wasSliceOpen() {
        return isOpen;
    }

    public void read(byte[] into, int offset, int length) {
        mapping.bytes().get(slice + Abi.SLICE_SIZE + bytesRead, into, offset, length);
        bytesRead += length;
    }

    /** Unlike that of any buffer that a thread may remember, be it a parent's or an earlier recorder's. */
    private void beginGeneration() {
        words.setLong(
                Abi.EVENT_BUFFER_AT_GENERATION, ThreadLocalRandom.current().nextLong() | 1);
    }

    /** How many blocks its observed threads have taken from the service's budget. */
    public int budgetedBlocks() {
        return words.getInt(Abi.EVENT_BUFFER_AT_BUDGETED_BLOCKS);
    }

    /** Drops every event, and the memory that held them. No thread of the process may be logging. */
    public void empty() {
        if (words.getLong(Abi.EVENT_BUFFER_AT_USED_BLOCKS) != 0 || slice >= BLOCKS) {
            discard(BLOCKS, mapping.bytes().capacity() - BLOCKS);
        }
        words.clear(0, Abi.EVENT_BUFFER_AT_GENERATION);
        beginGeneration();
        slice = Abi.EVENT_BUFFER_AT_FIRST;
        bytesRead = 0;
    }

    @Override
    public void close() {
        mapping.close();
    }
}

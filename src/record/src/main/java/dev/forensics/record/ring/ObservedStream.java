package dev.forensics.record.ring;

import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.observed.ObservedChunk;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Collects the records of one group's observed threads into chunks. They are copied, never parsed. */
public final class ObservedStream {
    private static final int CHUNK_BYTES = 256 << 10;

    private final Journal journal;
    private final long id;
    private byte[] buffer = new byte[0];
    private int size;
    private int stagedBytes;
    private long heldSinceNs;

    public ObservedStream(Journal journal, long id) {
        this.journal = journal;
        this.id = id;
    }

    public boolean hasRoomFor(int bytes) {
        return fits(bytes) || journal.writer().canTakeAtOnce(CHUNK_BYTES);
    }

    private boolean fits(int bytes) {
        return size + ObservedChunk.RUN_HEADER_BYTES + bytes <= CHUNK_BYTES;
    }

    /** Copies a run of one process's records, which only counts after {@link #keepStaged}. */
    public void stage(long process, ByteBuffer from, int offset, int bytes) {
        if (!fits(bytes)) {
            flush();
        }
        stagedBytes = ObservedChunk.RUN_HEADER_BYTES + bytes;
        if (size + stagedBytes > buffer.length) {
            buffer = Arrays.copyOf(buffer, Math.max(size + stagedBytes, Math.min(CHUNK_BYTES, buffer.length * 4)));
        }
        ByteBuffer.wrap(buffer)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(size, process)
                .putInt(size + Long.BYTES, bytes);
        from.get(offset, buffer, size + ObservedChunk.RUN_HEADER_BYTES, bytes);
    }

    /** Returns the run's size. */
    public int keepStaged() {
        heldSinceNs = size == 0 ? System.nanoTime() : heldSinceNs;
        size += stagedBytes;
        return stagedBytes;
    }

    public void flushIfOld(long nowNs) {
        if (size > 0 && nowNs - heldSinceNs > EventStream.LONGEST_HOLD_NS) {
            flush();
        }
    }

    /** Nothing depends on an observed event, so it goes with the newest segment whatever the group's checkpoint. */
    public void flush() {
        if (size > 0) {
            byte[] payload = Arrays.copyOf(buffer, size);
            int segment = journal.segment();
            journal.writer().submit(payload.length, ring -> ring.append(segment, ChunkKind.OBSERVED, id, payload));
        }
        size = 0;
    }
}

package dev.forensics.record.ring;

import dev.forensics.record.arena.EventBuffer;
import dev.forensics.trace.frame.ChunkKind;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Collects one group's events into chunks. The agent's bytes are copied, never parsed. */
public final class EventStream {
    private static final int CHUNK_BYTES = 1 << 20;
    /** What a killed recorder can lose. */
    static final long LONGEST_HOLD_NS = 1_000_000_000;

    private final RingWriter writer;
    private final long id;
    private final BooleanSupplier isClear;
    private final AtomicReference<byte @Nullable []> spare = new AtomicReference<>();
    private byte[] buffer = new byte[0];
    private int size;
    private int clearedSize;
    private boolean isCut;
    private long heldSinceNs;
    private int segment;

    /** No event reaches the ring before {@code isClear} has said that it can be replayed. */
    public EventStream(RingWriter writer, long id, int segment, BooleanSupplier isClear) {
        this.isClear = isClear;
        this.writer = writer;
        this.id = id;
        this.segment = segment;
    }

    public long id() {
        return id;
    }

    public int segment() {
        return segment;
    }

    private void reserve(int bytes) {
        heldSinceNs = size == 0 ? System.nanoTime() : heldSinceNs;
        if (size + bytes > buffer.length) {
            buffer = Arrays.copyOf(buffer, Math.max(size + bytes, Math.min(CHUNK_BYTES, buffer.length * 4)));
        }
    }

    public boolean hasRoomFor(int bytes) {
        return size + bytes < CHUNK_BYTES || writer.canTake(CHUNK_BYTES);
    }

    public void drain(EventBuffer events, int bytes) {
        for (int left = bytes; left > 0; ) {
            int part = Math.min(left, CHUNK_BYTES - size);
            reserve(part);
            events.read(buffer, size, part);
            left -= part;
            grow(part);
        }
    }

    public void append(byte[] event) {
        reserve(event.length);
        System.arraycopy(event, 0, buffer, size, event.length);
        grow(event.length);
    }

    private void grow(int bytes) {
        size += isCut ? 0 : bytes;
        if (size >= CHUNK_BYTES) {
            flush();
        }
    }

    public void flushIfOld(long nowNs) {
        if (size > 0 && nowNs - heldSinceNs > LONGEST_HOLD_NS) {
            flush();
        }
    }

    public boolean hasUnclearedEvents() {
        return size > clearedSize;
    }

    public void noteCleared() {
        clearedSize = size;
    }

    /** Drops the events that have not been cleared, and all that follow until {@link #mend}. */
    public void cut() {
        size = clearedSize;
        isCut = true;
    }

    public boolean isCut() {
        return isCut;
    }

    public void mend() {
        isCut = false;
    }

    public void flush() {
        if (hasUnclearedEvents() && !isClear.getAsBoolean()) {
            cut();
        }
        if (size == CHUNK_BYTES && buffer.length == CHUNK_BYTES) {
            // A busy stream alternates between two buffers, and so copies and allocates nothing.
            byte[] full = buffer;
            buffer = Objects.requireNonNullElseGet(spare.getAndSet(null), () -> new byte[CHUNK_BYTES]);
            write(ChunkKind.EVENTS, full, () -> spare.set(full));
        } else if (size > 0) {
            write(ChunkKind.EVENTS, Arrays.copyOf(buffer, size), () -> {});
        }
        size = 0;
        clearedSize = 0;
    }

    /** Flushes, and lets go of its buffers. */
    public void shrink() {
        flush();
        buffer = new byte[0];
        spare.set(null);
    }

    /** The checkpoint, and all that follows it, belongs to {@code nextSegment}. */
    public void appendCheckpoint(int nextSegment, byte[] checkpoint) {
        flush();
        segment = nextSegment;
        write(ChunkKind.CHECKPOINT, checkpoint, () -> {});
    }

    private void write(ChunkKind kind, byte[] payload, Runnable afterwards) {
        int into = segment;
        writer.submit(payload.length, ring -> ring.append(into, kind, id, payload), afterwards);
    }
}

package dev.forensics.record.ring;

import dev.forensics.record.arena.EventBuffer;
import dev.forensics.record.arena.SliceMerge;
import java.io.ByteArrayOutputStream;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/**
 * The way into a group's stream. A process that runs alone has left a slice open, and all that comes after that waits
 * here until the slice is closed.
 */
public final class HeldEvents implements SliceMerge.Sink {
    private static final int MOST_BYTES = 16 << 20;
    private static final int PIECE_BYTES = 256 << 10;

    private final EventStream stream;
    /** Open slices, each followed by a part for what came after it. */
    private final Deque<Part> parts = new ArrayDeque<>();

    private final Map<EventBuffer, Part> open = new HashMap<>();
    private long heldBytes;
    private long takenBytes;

    private static final class Part {
        final ByteArrayOutputStream events = new ByteArrayOutputStream(0);
        final long sinceNs = System.nanoTime();
        boolean isOpen;
    }

    public HeldEvents(EventStream stream) {
        this.stream = stream;
    }

    @Override
    public boolean take(EventBuffer buffer, int bytes) {
        if (!stream.hasRoomFor(bytes) || heldBytes + bytes > MOST_BYTES) {
            return false;
        }
        takenBytes += bytes;
        if (parts.isEmpty()) {
            stream.drain(buffer, bytes);
        } else {
            byte[] events = new byte[bytes];
            buffer.read(events, 0, bytes);
            appendToSliceOf(buffer, events);
        }
        return true;
    }

    @Override
    public void leaveOpen(EventBuffer buffer) {
        Part slice = new Part();
        slice.isOpen = true;
        open.put(buffer, slice);
        parts.add(slice);
        parts.add(new Part());
    }

    @Override
    public void close(EventBuffer buffer) {
        Part slice = open.remove(buffer);
        if (slice != null) {
            slice.isOpen = false;
            passOn();
        }
    }

    /** At the end of the stream. */
    public void append(byte[] event) {
        if (parts.isEmpty()) {
            stream.append(event);
        } else {
            hold(parts.getLast(), event);
        }
    }

    /** At the end of that buffer's open slice, if it has one. */
    public void appendToSliceOf(EventBuffer buffer, byte[] event) {
        Part slice = open.get(buffer);
        if (slice == null) {
            append(event);
        } else {
            hold(slice, event);
        }
    }

    private void hold(Part part, byte[] events) {
        part.events.writeBytes(events);
        heldBytes += events.length;
    }

    private void passOn() {
        while (!parts.isEmpty() && !parts.getFirst().isOpen) {
            byte[] events = parts.removeFirst().events.toByteArray();
            heldBytes -= events.length;
            for (int at = 0; at < events.length; at += PIECE_BYTES) {
                stream.append(Arrays.copyOfRange(events, at, Math.min(events.length, at + PIECE_BYTES)));
            }
        }
    }

    public long heldBytes() {
        return heldBytes;
    }

    /** Zero while nothing is held. */
    public long heldForNs(long nowNs) {
        return heldBytes == 0 ? 0 : nowNs - parts.getFirst().sinceNs;
    }

    /** From the agents' buffers, since the last call. */
    public long takeByteCount() {
        long bytes = takenBytes;
        takenBytes = 0;
        return bytes;
    }
}

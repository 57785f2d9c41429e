package dev.forensics.record.arena;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Joins the slices in the buffers of a group's members, by their numbers, into the group's one order of events. */
public final class SliceMerge {
    /** More than the largest buffers hold, so that a process that keeps inventing slices cannot hold the recorder. */
    private static final int MOST_PENDING_SLICES = 1 << 26;

    private int number;
    /** The buffer with the latest slice that was read, which may still grow. */
    private @Nullable EventBuffer writer;
    /** Those whose processes run alone, and may add to a slice that has been passed. */
    private final Set<EventBuffer> open = new LinkedHashSet<>();

    private final Sink sink;

    /** Takes the next events of the stream. */
    public interface Sink {
        /** Reads them from the buffer, or returns false if there is no room. */
        boolean take(EventBuffer buffer, int bytes);

        /** Until it is closed, what is taken from this buffer belongs here in the order. */
        void leaveOpen(EventBuffer buffer);

        void close(EventBuffer buffer);
    }

    public enum Result {
        COMPLETE,
        NO_ROOM,
        /** A slice is missing, or a number cannot be true. */
        BROKEN
    }

    public SliceMerge(Sink sink) {
        this.sink = sink;
    }

    /** Passes on all that is published, up to the slice with the number {@code latest}. */
    public Result drain(int latest, Supplier<List<EventBuffer>> members) {
        if (Integer.compareUnsigned(latest - number, MOST_PENDING_SLICES) > 0) {
            return Result.BROKEN;
        }
        // A slice is closed before its process begins another, so this comes after the reading of the counter.
        Result result = open.isEmpty() ? Result.COMPLETE : completeOpenSlices();
        result = result == Result.COMPLETE ? passOnLatest() : result;
        if (number == latest) {
            return result;
        }
        Map<Integer, EventBuffer> byNextNumber = new HashMap<>();
        members.get().forEach(buffer -> enter(buffer, byNextNumber));
        while (result == Result.COMPLETE && number != latest) {
            EventBuffer next = byNextNumber.remove(++number);
            if (next == null || open.contains(next)) {
                return Result.BROKEN;
            }
            next.advance();
            enter(next, byNextNumber);
            writer = next;
            result = passOnLatest();
        }
        return result;
    }

    private static void enter(EventBuffer buffer, Map<Integer, EventBuffer> byNextNumber) {
        buffer.nextNumber().ifPresent(next -> byNextNumber.put(next, buffer));
    }

    private Result completeOpenSlices() {
        for (EventBuffer buffer : List.copyOf(open)) {
            Result result = passOnUnread(buffer);
            if (result != Result.COMPLETE) {
                return result;
            }
            if (!buffer.wasSliceOpen()) {
                forget(buffer);
            }
        }
        return Result.COMPLETE;
    }

    private Result passOnLatest() {
        EventBuffer latest = writer;
        Result result = latest == null ? Result.COMPLETE : passOnUnread(latest);
        if (result == Result.COMPLETE && latest != null && latest.wasSliceOpen()) {
            open.add(latest);
            sink.leaveOpen(latest);
            writer = null;
        }
        return result;
    }

    private Result passOnUnread(EventBuffer buffer) {
        int bytes = buffer.unreadBytes();
        if (bytes <= 0) {
            return bytes < 0 ? Result.BROKEN : Result.COMPLETE;
        }
        return sink.take(buffer, bytes) ? Result.COMPLETE : Result.NO_ROOM;
    }

    /** Before a buffer is closed. */
    public void forget(EventBuffer buffer) {
        if (buffer.equals(writer)) {
            writer = null;
        }
        if (open.remove(buffer)) {
            sink.close(buffer);
        }
    }

    /** For the end of exactness. Nothing depends on the rest of a lone run, so what follows it can still be replayed. */
    public void closeOpenSlices() {
        List.copyOf(open).forEach(this::forget);
    }

    /** For when the buffers have been emptied, and the group's counter is back at zero. */
    public void restart() {
        closeOpenSlices();
        number = 0;
        writer = null;
    }
}

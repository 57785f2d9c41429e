package dev.forensics.record.arena;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Joins the slices in the buffers of a group's members, by their numbers, into the group's one order of events. */
public final class SliceMerge {
    /** More than the largest buffers hold, so that a process that keeps inventing slices cannot hold the recorder. */
    private static final int MOST_PENDING_SLICES = 1 << 26;

    private int number;
    /** The buffer with the latest slice that was read, which may still grow. */
    private @Nullable EventBuffer writer;

    /** Takes the next events of the stream. */
    public interface Sink {
        /** Reads them from the buffer, or returns false if there is no room. */
        boolean take(EventBuffer buffer, int bytes);
    }

    public enum Result {
        COMPLETE,
        NO_ROOM,
        /** A slice is missing, or a number cannot be true. */
        BROKEN
    }

    /** Passes on all that is published, up to the slice with the number {@code latest}. */
    public Result drain(int latest, Supplier<List<EventBuffer>> members, Sink sink) {
        if (Integer.compareUnsigned(latest - number, MOST_PENDING_SLICES) > 0) {
            return Result.BROKEN;
        }
        Result result = passOnUnread(sink);
        if (number == latest) {
            return result;
        }
        Map<Integer, EventBuffer> byNextNumber = new HashMap<>();
        members.get().forEach(buffer -> enter(buffer, byNextNumber));
        while (result == Result.COMPLETE && number != latest) {
            EventBuffer next = byNextNumber.remove(++number);
            if (next == null) {
                return Result.BROKEN;
            }
            next.advance();
            enter(next, byNextNumber);
            writer = next;
            result = passOnUnread(sink);
        }
        return result;
    }

    private static void enter(EventBuffer buffer, Map<Integer, EventBuffer> byNextNumber) {
        buffer.nextNumber().ifPresent(next -> byNextNumber.put(next, buffer));
    }

    private Result passOnUnread(Sink sink) {
        int bytes = writer == null ? 0 : writer.unreadBytes();
        if (writer == null || bytes <= 0) {
            return bytes < 0 ? Result.BROKEN : Result.COMPLETE;
        }
        return sink.take(writer, bytes) ? Result.COMPLETE : Result.NO_ROOM;
    }

    /** Before a buffer is closed. */
    public void forget(EventBuffer buffer) {
        if (buffer.equals(writer)) {
            writer = null;
        }
    }

    /** For when the buffers have been emptied, and the group's counter is back at zero. */
    public void restart() {
        number = 0;
        writer = null;
    }
}

package dev.forensics.replay.stream;

import dev.forensics.trace.event.EventCursor;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * A position in one stream. Events may straddle chunks. One that is cut off, by a gap or a kill, is dropped at the next
 * checkpoint or the end.
 */
public final class StreamReader {
    private final IncidentFile file;
    private final List<ChunkRef> chunks;
    private final EventCursor cursor = new EventCursor();
    private int nextChunk;
    private byte[] buffer = new byte[0];
    private int offset;
    private long ordinal;

    public StreamReader(IncidentFile file, List<ChunkRef> chunks) {
        this.file = file;
        this.chunks = chunks;
    }

    /** An independent reader at the same position. */
    public StreamReader copy() {
        StreamReader copy = new StreamReader(file, chunks);
        copy.nextChunk = nextChunk;
        copy.buffer = buffer;
        copy.offset = offset;
        copy.ordinal = ordinal;
        return copy;
    }

    /** Shows the next event, after a successful {@link #peek}. */
    public EventCursor cursor() {
        return cursor;
    }

    /** Holds the event from {@link #offset}. It is never changed, only replaced. */
    public byte[] buffer() {
        return buffer;
    }

    public int offset() {
        return offset;
    }

    /** How many events, numbered or not, and checkpoints this reader has passed. */
    public long ordinal() {
        return ordinal;
    }

    /** False if a checkpoint or the end comes first. */
    public boolean peek() {
        while (!peekInBuffer()) {
            if (nextChunk == chunks.size() || chunks.get(nextChunk).kind() != ChunkKind.EVENTS) {
                return false;
            }
            byte[] more = file.read(chunks.get(nextChunk++));
            int left = buffer.length - offset;
            buffer = Arrays.copyOfRange(buffer, offset, buffer.length + more.length);
            System.arraycopy(more, 0, buffer, left, more.length);
            offset = 0;
        }
        return true;
    }

    /** False also if the event is not wholly in the present buffer. */
    public boolean peekInBuffer() {
        return offset < buffer.length && cursor.read(buffer, offset);
    }

    public void advance() {
        offset = cursor.end();
        ordinal++;
    }

    /** Passes over any events up to the next checkpoint, and over that too. Empty at the end of the stream. */
    public Optional<ChunkRef> nextCheckpoint() {
        buffer = new byte[0];
        offset = 0;
        ordinal++;
        while (nextChunk < chunks.size()) {
            ChunkRef chunk = chunks.get(nextChunk++);
            if (chunk.kind() == ChunkKind.CHECKPOINT) {
                return Optional.of(chunk);
            }
        }
        return Optional.empty();
    }
}

package dev.forensics.trace.observed;

import dev.forensics.trace.Decoder;
import dev.forensics.trace.observed.ObservedEvent.Excerpt;
import dev.forensics.trace.observed.ObservedEvent.Origin;
import dev.forensics.trace.observed.ObservedEvent.Use;
import dev.forensics.x86.cpu.Registers;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/**
 * The payload of an OBSERVED chunk: runs of records, as docs/events.md lays them out. The recorder writes a run's header
 * and copies the rest from the process, which may have written anything. So a malformed record only ends its run.
 */
public final class ObservedChunk {
    /** A word for the process's serial, and four bytes for the length of the records. */
    public static final int RUN_HEADER_BYTES = 12;

    public static final int CALL = 1;
    public static final int UNFINISHED_CALL = 2;
    public static final int SIGNAL = 3;
    public static final int FATAL_SIGNAL = 4;
    public static final int RECORD_HEADER_BYTES = 20;
    public static final int TIME_AT = 12;

    private static final int CALL_BYTES = 16;
    private static final int EXCERPT_HEADER_BYTES = 16;
    private static final int SIGINFO_BYTES = 128;
    private static final int MOST_ARGUMENTS = 6;
    private static final Use[] USES = Use.values();

    private ObservedChunk() {}

    private interface RecordVisitor {
        void visit(long process, ByteBuffer payload, int at, int bytes);
    }

    /** The times of a chunk's first and last events. */
    public record Span(long firstNs, long lastNs) {}

    public static Span span(byte[] payload) {
        long[] bounds = {Long.MAX_VALUE, Long.MIN_VALUE};
        visit(payload, (process, records, at, bytes) -> {
            bounds[0] = Math.min(bounds[0], records.getLong(at + TIME_AT));
            bounds[1] = Math.max(bounds[1], records.getLong(at + TIME_AT));
        });
        return new Span(bounds[0], bounds[1]);
    }

    /** The events from {@code fromNs} up to and including {@code toNs}, as they are stored. */
    static List<ObservedEvent> decode(long stream, byte[] payload, long fromNs, long toNs) {
        List<ObservedEvent> events = new ArrayList<>();
        visit(payload, (process, records, at, bytes) -> {
            long timeNs = records.getLong(at + TIME_AT);
            if (timeNs >= fromNs && timeNs <= toNs) {
                decodeRecord(stream, process, records.slice(at, bytes).order(ByteOrder.LITTLE_ENDIAN), events);
            }
        });
        return events;
    }

    private static void visit(byte[] payload, RecordVisitor visitor) {
        ByteBuffer in = ByteBuffer.wrap(payload).asReadOnlyBuffer().order(ByteOrder.LITTLE_ENDIAN);
        for (int run = 0, end; run < payload.length; run = end) {
            int at = run + RUN_HEADER_BYTES;
            if (at > payload.length || Integer.compareUnsigned(in.getInt(run + Long.BYTES), payload.length - at) > 0) {
                throw Decoder.damaged("run of observed events");
            }
            end = at + in.getInt(run + Long.BYTES);
            for (int bytes; end - at >= RECORD_HEADER_BYTES; at += bytes) {
                bytes = in.getChar(at);
                if (bytes < RECORD_HEADER_BYTES || bytes > end - at) {
                    break;
                }
                visitor.visit(in.getLong(run), in, at, bytes);
            }
        }
    }

    private static void decodeRecord(long stream, long process, ByteBuffer in, List<ObservedEvent> events) {
        int kind = in.position(Character.BYTES).get();
        int argumentCount = Byte.toUnsignedInt(in.get());
        Origin origin = new Origin(stream, process, in.getInt(), in.getInt(), in.getLong());
        if ((kind == CALL || kind == UNFINISHED_CALL)
                && argumentCount <= MOST_ARGUMENTS
                && in.remaining() >= CALL_BYTES + argumentCount * Long.BYTES) {
            events.add(decodeCall(origin, kind == CALL, argumentCount, in));
        } else if ((kind == SIGNAL || kind == FATAL_SIGNAL) && in.remaining() == SIGINFO_BYTES + Registers.BYTES) {
            int info = in.position();
            events.add(new ObservedEvent.Signal(
                    origin,
                    kind == FATAL_SIGNAL,
                    in.getInt(info),
                    in.getInt(info + 8),
                    in.getLong(info + 16),
                    Registers.read(in.position(info + SIGINFO_BYTES))));
        }
    }

    private static ObservedEvent decodeCall(Origin origin, boolean hasReturned, int argumentCount, ByteBuffer in) {
        int number = in.getInt();
        long durationNs = Integer.toUnsignedLong(in.getInt()) * 1000;
        long result = in.getLong();
        List<Long> arguments = new ArrayList<>(argumentCount);
        while (arguments.size() < argumentCount) {
            arguments.add(in.getLong());
        }
        List<Excerpt> excerpts = new ArrayList<>(1);
        while (in.remaining() >= EXCERPT_HEADER_BYTES) {
            long address = in.getLong();
            long length = Integer.toUnsignedLong(in.getInt());
            int stored = in.getChar();
            int use = in.getChar();
            if (stored > in.remaining() || stored > length || use >= USES.length) {
                break;
            }
            excerpts.add(new Excerpt(
                    USES[use], address, length, in.slice(in.position(), stored).order(ByteOrder.LITTLE_ENDIAN)));
            in.position(in.position() + stored);
        }
        return new ObservedEvent.Call(origin, number, arguments, result, durationNs, hasReturned, excerpts);
    }
}

package dev.forensics.trace.event;

import dev.forensics.trace.Decoder;
import dev.forensics.trace.syscall.SyscallNumbers;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * A flyweight over the events in a byte array. It checks each event's structure, and allocates nothing for calls and
 * clock reads.
 *
 * <pre>
 * CALL    tag | number &lt;&lt; 3 | argument count | check (2) | result | effect ... | 0
 * CLOCK   tag + slot | check (1) | difference from the slot's last value
 * TIME    tag | difference in microseconds
 * SWITCH  tag | process | thread
 * others  tag | length | payload
 * </pre>
 */
public final class EventCursor {
    /** More than any event that the agent or the recorder writes. */
    public static final int MAX_EVENT_BYTES = 2 << 20;

    private static final int EFFECT_KIND_MASK = 24;
    private static final int EFFECT_SOURCE_MASK = 7;
    private static final int EFFECT_WRITE = 8;
    private static final int EFFECT_SENT = 16;
    private static final int EFFECT_STREAM = 24;
    private static final int EXPLICIT_ADDRESS = 6;

    /** Memory that a call wrote or sent: at the address in an {@code argument}, or at {@code address} if that is -1. */
    public record Effect(boolean sent, int argument, long address, long length) {}

    private byte[] data = new byte[0];
    private int start;
    private int at;
    private int tag;
    private int bodyAt;
    private long first;
    private long second;
    private int stream;
    private long outputSequence;

    /** Reads the event at {@code offset}. False if the array ends before the event does. */
    public boolean read(byte[] array, int offset) {
        data = array;
        start = offset;
        at = offset;
        stream = 0;
        tag = nextByte();
        if (tag == EventTag.CALL) {
            first = varint();
            at += 2;
            second = signed();
            bodyAt = at;
            skipEffects();
        } else if (isClock()) {
            at++;
            first = signed();
            second = 0;
        } else if (tag == EventTag.TIME) {
            first = signed();
        } else if (tag == EventTag.SWITCH) {
            first = varint();
            second = varint();
        } else if (tag >= EventTag.MEMORY) {
            long length = varint();
            bodyAt = at;
            skip(length);
        } else if (tag != EventTag.REACH && at <= data.length) {
            throw Decoder.damaged("event");
        }
        return at <= data.length;
    }

    /** Zero past the end, which ends every list and number. */
    private int nextByte() {
        int position = at++;
        return position < data.length ? data[position] & 0xff : 0;
    }

    private long varint() {
        long value = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            int next = nextByte();
            value |= (next & 0x7fL) << shift;
            if (next < 0x80) {
                return value;
            }
        }
        throw Decoder.damaged("event");
    }

    private long signed() {
        long value = varint();
        return (value >>> 1) ^ -(value & 1);
    }

    private void skip(long length) {
        if (length < 0 || length > MAX_EVENT_BYTES - (at - start)) {
            throw Decoder.damaged("event");
        }
        at += (int) length;
    }

    private void skipEffects() {
        for (int effect; (effect = nextByte()) != 0; ) {
            int kind = effect & EFFECT_KIND_MASK;
            int source = effect & EFFECT_SOURCE_MASK;
            if (kind == 0 || effect >= 32 || source > EXPLICIT_ADDRESS) {
                throw Decoder.damaged("event");
            }
            if (kind == EFFECT_STREAM) {
                stream = source;
                outputSequence = varint();
                skip(0);
                continue;
            }
            if (source == EXPLICIT_ADDRESS) {
                varint();
            }
            long length = varint();
            skip(kind == EFFECT_WRITE ? length : Integer.BYTES);
        }
    }

    public List<Effect> effects() {
        return effects(new ArrayList<>());
    }

    /** What the call wrote, one buffer for each such effect. They are valid until the next {@link #read}. */
    public List<ByteBuffer> writtenBytes() {
        List<ByteBuffer> written = new ArrayList<>();
        effects(written);
        return written;
    }

    private List<Effect> effects(List<ByteBuffer> written) {
        if (isClock()) {
            return List.of();
        }
        List<Effect> effects = new ArrayList<>();
        at = bodyAt;
        for (int effect; (effect = nextByte()) != 0; ) {
            int source = effect & EFFECT_SOURCE_MASK;
            if ((effect & EFFECT_KIND_MASK) == EFFECT_STREAM) {
                varint();
                continue;
            }
            boolean sent = (effect & EFFECT_KIND_MASK) == EFFECT_SENT;
            long address = source == EXPLICIT_ADDRESS ? varint() : 0;
            long length = varint();
            effects.add(new Effect(sent, source == EXPLICIT_ADDRESS ? -1 : source, address, length));
            if (!sent) {
                written.add(ByteBuffer.wrap(data, at, (int) length));
            }
            skip(sent ? Integer.BYTES : length);
        }
        return effects;
    }

    public int tag() {
        return tag;
    }

    /** Where the next event starts. */
    public int end() {
        return at;
    }

    /** For tags from {@link EventTag#MEMORY} on: where what follows the length starts. */
    public int payloadAt() {
        return bodyAt;
    }

    public boolean isClock() {
        return tag >= EventTag.CLOCK && tag < EventTag.CLOCK + EventTag.CLOCK_SLOTS;
    }

    /** Whether the replay agent answers it from inside the process. */
    public boolean isFed() {
        return tag == EventTag.CALL || isClock();
    }

    public boolean isNumbered() {
        return isFed() || tag == EventTag.SIGNAL || tag == EventTag.INSTRUCTION;
    }

    public int clockSlot() {
        return tag - EventTag.CLOCK;
    }

    /** Of a clock read or a time. */
    public long difference() {
        return first;
    }

    /** A clock read counts as a call that returns zero and has no effects. */
    public int callNumber() {
        if (isClock()) {
            return clockSlot() == EventTag.TIME_OF_DAY_SLOT
                    ? SyscallNumbers.GETTIMEOFDAY
                    : SyscallNumbers.CLOCK_GETTIME;
        }
        return (int) (first >>> 3);
    }

    public long result() {
        return second;
    }

    /** 1 or 2 if the call wrote to the service's stdout or stderr, else 0. */
    public int stream() {
        return stream;
    }

    public long outputSequence() {
        return outputSequence;
    }

    /** Of a switch. */
    public long process() {
        return first;
    }

    /** Of a switch. */
    public int thread() {
        return (int) second;
    }

    /** For tags from {@link EventTag#MEMORY} on. {@code xsaveOffsets} are those of the recording machine. */
    public Event decode(List<Integer> xsaveOffsets) {
        return EventCodec.decode(tag, new Decoder(data, bodyAt, at - bodyAt, "event"), xsaveOffsets);
    }
}

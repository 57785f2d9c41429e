package dev.forensics.trace;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.x86.cpu.Registers;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Reads what {@link Encoder} wrote. The input is untrusted: nothing is allocated that the bytes do not back. */
public final class Decoder {
    /** One more than the highest address of a program's memory. */
    public static final long ADDRESS_LIMIT = 1L << 47;

    private final ByteBuffer bytes;
    private final String subject;

    public Decoder(byte[] data, int offset, int length, String subject) {
        this.bytes = ByteBuffer.wrap(data, offset, length).order(ByteOrder.LITTLE_ENDIAN);
        this.subject = subject;
    }

    public static ForensicsException damaged(String subject) {
        return new ForensicsException(
                "the incident is damaged: it holds a malformed " + subject + ". Use another copy.");
    }

    public void require(boolean condition) {
        if (!condition) {
            throw damaged(subject);
        }
    }

    public int remaining() {
        return bytes.remaining();
    }

    public long word() {
        require(remaining() >= Long.BYTES);
        return bytes.getLong();
    }

    public long varint() {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            require(shift < Long.SIZE && bytes.hasRemaining());
            byte next = bytes.get();
            value |= (next & 0x7fL) << shift;
            if (next >= 0) {
                return value;
            }
        }
    }

    public boolean flag() {
        return varint() != 0;
    }

    public <E extends Enum<E>> E choice(E[] values, long ordinal) {
        require(ordinal >= 0 && ordinal < values.length);
        return values[(int) ordinal];
    }

    public byte[] raw(long length) {
        require(length >= 0 && length <= remaining());
        byte[] data = new byte[(int) length];
        bytes.get(data);
        return data;
    }

    public byte[] bytes() {
        return raw(varint());
    }

    public String string() {
        return new String(bytes(), StandardCharsets.UTF_8);
    }

    public Registers registers() {
        require(remaining() >= Registers.BYTES);
        return Registers.read(bytes);
    }

    public <T> List<T> list(Supplier<T> element) {
        long count = varint();
        require(count >= 0 && count <= remaining());
        List<T> list = new ArrayList<>();
        for (long i = 0; i < count; i++) {
            list.add(element.get());
        }
        return List.copyOf(list);
    }

    /** A count of pages after {@code base}, as an address. */
    public long pagesAfter(long base) {
        long pages = varint();
        require(pages >= 0 && pages <= (ADDRESS_LIMIT - base) / Kernel.PAGE_BYTES);
        return base + pages * Kernel.PAGE_BYTES;
    }

    public RangeSet pageRanges() {
        RangeSet.Builder ranges = new RangeSet.Builder();
        long end = 0;
        for (long count = varint(); count != 0; count--) {
            long start = pagesAfter(end);
            end = pagesAfter(start);
            ranges.add(start, end);
        }
        return ranges.build();
    }
}

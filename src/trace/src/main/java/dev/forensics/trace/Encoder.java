package dev.forensics.trace;

import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.x86.cpu.Registers;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.function.Consumer;

/** Writes the little-endian words, varints and counted lists that events and checkpoints are made of. */
public final class Encoder {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();

    /** Enums are stored by position, so their order is part of the format. */
    @SuppressWarnings("EnumOrdinal")
    public static int positionOf(Enum<?> choice) {
        return choice.ordinal();
    }

    public Encoder word(long value) {
        for (int shift = 0; shift < Long.SIZE; shift += Byte.SIZE) {
            out.write((int) (value >>> shift));
        }
        return this;
    }

    public Encoder varint(long value) {
        long rest = value;
        for (; (rest & ~0x7fL) != 0; rest >>>= 7) {
            out.write((int) rest | 0x80);
        }
        out.write((int) rest);
        return this;
    }

    public Encoder flag(boolean value) {
        return varint(value ? 1 : 0);
    }

    public Encoder raw(byte[] data) {
        out.writeBytes(data);
        return this;
    }

    public Encoder bytes(byte[] data) {
        return varint(data.length).raw(data);
    }

    public Encoder string(String text) {
        return bytes(text.getBytes(StandardCharsets.UTF_8));
    }

    public Encoder registers(Registers registers) {
        for (int register = 0; register < Registers.COUNT; register++) {
            word(registers.get(register));
        }
        return this;
    }

    public <T> Encoder list(Collection<T> elements, Consumer<T> element) {
        varint(elements.size());
        elements.forEach(element);
        return this;
    }

    public Encoder pagesAfter(long base, long address) {
        return varint((address - base) / Kernel.PAGE_BYTES);
    }

    public Encoder pageRanges(RangeSet ranges) {
        varint(ranges.rangeCount());
        for (int range = 0; range < ranges.rangeCount(); range++) {
            pagesAfter(range == 0 ? 0 : ranges.end(range - 1), ranges.start(range));
            pagesAfter(ranges.start(range), ranges.end(range));
        }
        return this;
    }

    public byte[] toBytes() {
        return out.toByteArray();
    }
}

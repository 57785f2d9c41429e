package dev.forensics.report.language.dwarf;

import dev.forensics.report.process.ProcessView;
import java.util.BitSet;
import java.util.Optional;
import java.util.function.LongToIntFunction;

/** The bytes of a value. They lie in memory or in registers, and the compiler may have dropped some. */
public final class Datum {
    static final int MISSING = -1;

    private final LongToIntFunction byteAt;

    /** @param byteAt from an offset to its byte, or to {@link #MISSING} */
    Datum(LongToIntFunction byteAt) {
        this.byteAt = byteAt;
    }

    public static Datum inMemory(ProcessView view, long address) {
        return new Datum(offset -> view.isMapped(address + offset) ? view.readUnsignedByte(address + offset) : MISSING);
    }

    public static Datum ofWord(long word) {
        return new Datum(offset -> offset >= 0 && offset < Long.BYTES ? (int) (word >>> (8 * offset)) & 0xFF : MISSING);
    }

    public Datum at(long distance) {
        return new Datum(offset -> byteAt.applyAsInt(distance + offset));
    }

    /** With the other's bytes in place of those that are missing. */
    public Datum filledFrom(Datum other) {
        return new Datum(offset -> {
            int own = byteAt.applyAsInt(offset);
            return own == MISSING ? other.byteAt.applyAsInt(offset) : own;
        });
    }

    /** Without the bytes whose offsets are not in the set. */
    public Datum only(BitSet offsets) {
        return new Datum(offset -> offset >= 0 && offset < offsets.length() && offsets.get((int) offset)
                ? byteAt.applyAsInt(offset)
                : MISSING);
    }

    public Optional<Long> word(long offset) {
        return at(offset).unsigned(Long.BYTES);
    }

    /** Of up to eight bytes. */
    public Optional<Long> unsigned(long size) {
        long value = 0;
        for (long i = Math.min(size, Long.BYTES) - 1; i >= 0; i--) {
            int part = byteAt.applyAsInt(i);
            if (part == MISSING) {
                return Optional.empty();
            }
            value = value << 8 | part;
        }
        return Optional.of(value);
    }

    public Optional<Long> signed(long size) {
        long unused = Long.SIZE - 8 * Math.min(size, Long.BYTES);
        return unsigned(size).map(value -> value << unused >> unused);
    }

    /** Of four or eight bytes. */
    public Optional<String> floating(long size) {
        return unsigned(size)
                .map(bits -> size == Float.BYTES
                        ? Float.toString(Float.intBitsToFloat(bits.intValue()))
                        : Double.toString(Double.longBitsToDouble(bits)));
    }

    /** The first so many bytes of this, and then those of another. */
    Datum followedBy(long size, Datum rest) {
        return new Datum(offset -> offset < size ? byteAt.applyAsInt(offset) : rest.byteAt.applyAsInt(offset - size));
    }
}

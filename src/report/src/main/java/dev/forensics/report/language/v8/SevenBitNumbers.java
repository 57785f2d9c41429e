package dev.forensics.report.language.v8;

/** Reads V8's tables, whose numbers have seven bits in each byte. Past the end, all is zero. */
final class SevenBitNumbers {
    private static final int BITS = 7;
    private static final int MORE = 1 << BITS;

    private final byte[] bytes;
    private int at;

    SevenBitNumbers(byte[] bytes, int at) {
        this.bytes = bytes;
        this.at = at;
    }

    boolean hasNext() {
        return at >= 0 && at < bytes.length;
    }

    int nextByte() {
        return hasNext() ? Byte.toUnsignedInt(bytes[at++]) : 0;
    }

    long nextUnsigned() {
        long value = 0;
        int part = MORE;
        for (int shift = 0; part >= MORE && shift < Long.SIZE; shift += BITS) {
            part = nextByte();
            value |= (long) (part % MORE) << shift;
        }
        return value;
    }

    /** As source positions have them: 0, -1, 1, -2 and so on. */
    long nextZigzag() {
        long value = nextUnsigned();
        return value >>> 1 ^ -(value & 1);
    }

    /** As translations have them: the lowest bit is the sign. */
    static int signed(long unsigned) {
        return (int) ((unsigned & 1) == 0 ? unsigned >>> 1 : -(unsigned >>> 1));
    }
}

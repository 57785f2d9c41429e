package dev.forensics.trace.disk;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Byte order and checksum of everything that is stored. */
public final class Binary {
    private static final Hasher64 XXH3 = Hashing.xxh3_64();

    private Binary() {}

    public static ByteBuffer wrap(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    public static long checksum(byte[] bytes, int offset, int length) {
        return XXH3.hashBytesToLong(bytes, offset, length);
    }

    /** Fills the last eight bytes of a record with the checksum of the others. */
    public static void sign(byte[] bytes, int offset, int length) {
        wrap(bytes).putLong(offset + length - Long.BYTES, checksum(bytes, offset, length - Long.BYTES));
    }

    public static boolean isSigned(byte[] bytes, int offset, int length) {
        return wrap(bytes).getLong(offset + length - Long.BYTES) == checksum(bytes, offset, length - Long.BYTES);
    }

    public static byte[] toBytes(long... values) {
        byte[] bytes = new byte[values.length * Long.BYTES];
        wrap(bytes).asLongBuffer().put(values);
        return bytes;
    }

    public static long[] toLongs(byte[] bytes, int offset, int count) {
        long[] values = new long[count];
        wrap(bytes).position(offset).asLongBuffer().get(values);
        return values;
    }
}

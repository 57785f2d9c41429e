package dev.forensics.linux.elf;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/** Little-endian reads from an untrusted file. What lies outside reads as zero, which ends every ELF table. */
final class Bytes {
    private final ByteBuffer buffer;
    private final int size;

    Bytes(ByteBuffer file) {
        buffer = file.slice().order(ByteOrder.LITTLE_ENDIAN);
        size = buffer.limit();
    }

    ByteBuffer view() {
        return buffer.asReadOnlyBuffer().order(ByteOrder.LITTLE_ENDIAN);
    }

    int size() {
        return size;
    }

    boolean holds(long offset, long length) {
        return offset >= 0 && length >= 0 && offset <= size - length;
    }

    int u8(long offset) {
        return holds(offset, 1) ? buffer.get((int) offset) & 0xFF : 0;
    }

    int u16(long offset) {
        return holds(offset, 2) ? buffer.getShort((int) offset) & 0xFFFF : 0;
    }

    int s32(long offset) {
        return holds(offset, 4) ? buffer.getInt((int) offset) : 0;
    }

    long u32(long offset) {
        return Integer.toUnsignedLong(s32(offset));
    }

    long s64(long offset) {
        return holds(offset, 8) ? buffer.getLong((int) offset) : 0;
    }

    /** The zero-terminated string at an offset, cut at a length. */
    String string(long offset, int maxLength) {
        int length = 0;
        while (length < maxLength && u8(offset + length) != 0) {
            length++;
        }
        return new String(copy(offset, length), StandardCharsets.UTF_8);
    }

    byte[] copy(long offset, int length) {
        byte[] copy = new byte[length];
        if (holds(offset, length)) {
            buffer.get((int) offset, copy);
        }
        return copy;
    }
}

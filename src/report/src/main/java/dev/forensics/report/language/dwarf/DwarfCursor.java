package dev.forensics.report.language.dwarf;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** A position in a section, which reading moves on. */
final class DwarfCursor {
    private static final int LONGEST_STRING = 1 << 14;

    private final ByteBuffer bytes;
    private int at;

    DwarfCursor(ByteBuffer bytes, long at) {
        this.bytes = bytes;
        seek(at);
    }

    int position() {
        return at;
    }

    boolean hasMore() {
        return at < bytes.limit();
    }

    void seek(long position) {
        if (position < 0 || position > bytes.limit()) {
            throw new DamagedDwarfException("an offset outside its section");
        }
        at = (int) position;
    }

    /** Returns where the skipped bytes start. */
    int skip(long count) {
        int start = at;
        seek(count < 0 ? -1 : at + count);
        return start;
    }

    int u8() {
        return bytes.get(skip(1)) & 0xFF;
    }

    long unsigned(int width) {
        int start = skip(width);
        long value = 0;
        for (int i = width - 1; i >= 0; i--) {
            value = value << 8 | (bytes.get(start + i) & 0xFF);
        }
        return value;
    }

    long signed(int width) {
        int unused = Long.SIZE - 8 * width;
        return unsigned(width) << unused >> unused;
    }

    long uleb() {
        return leb(false);
    }

    long sleb() {
        return leb(true);
    }

    private long leb(boolean isSigned) {
        long value = 0;
        int shift = 0;
        int part;
        do {
            part = u8();
            value |= shift < Long.SIZE ? (part & 0x7FL) << shift : 0;
            shift += 7;
        } while (part >= 0x80);
        return isSigned && shift < Long.SIZE && (part & 0x40) != 0 ? value | -1L << shift : value;
    }

    ByteBuffer block(long length) {
        return bytes.slice(skip(length), (int) length);
    }

    /** Returns where the string starts. */
    int skipString() {
        int start = at;
        int part;
        do {
            part = u8();
        } while (part != 0);
        return start;
    }

    String string() {
        int start = skipString();
        byte[] text = new byte[Math.min(at - 1 - start, LONGEST_STRING)];
        bytes.get(start, text);
        return new String(text, StandardCharsets.UTF_8);
    }
}

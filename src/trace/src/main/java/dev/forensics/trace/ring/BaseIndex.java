package dev.forensics.trace.ring;

import dev.forensics.trace.disk.Binary;
import dev.forensics.trace.disk.DamageException;
import dev.forensics.trace.page.PageImage;
import dev.forensics.trace.page.PageTable;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import java.util.zip.CheckedOutputStream;

/**
 * One immutable state of the base image: which slot of the page file holds each page. Stored big-endian:
 *
 * <pre>
 * version (4) | lastFolded (4) | spaces (4)
 * for each space:  id (8) | pages (8) | for each page: address (8) | value (8)
 * CRC-32C (4)
 * </pre>
 *
 * @param lastFolded the newest segment whose pages are included
 */
record BaseIndex(int lastFolded, Map<Long, PageTable> spaces) {
    static final BaseIndex EMPTY = new BaseIndex(-1, Map.of());
    static final int BYTES_PER_PAGE = 16;

    private static final int VERSION = 1;
    private static final int BUFFER_BYTES = 64 << 10;

    /** A table's value: the slot plus one, above 32 bits of the page's checksum. It is always positive. */
    static long value(int slot, byte[] pages, int offset) {
        return ((slot + 1L) << Integer.SIZE) | (Binary.checksum(pages, offset, PageImage.PAGE_SIZE) >>> Integer.SIZE);
    }

    static int slot(long value) {
        return (int) (value >> Integer.SIZE) - 1;
    }

    static BaseIndex read(Path file) throws IOException {
        CRC32C checksum = new CRC32C();
        try (DataInputStream in = new DataInputStream(
                new CheckedInputStream(new BufferedInputStream(Files.newInputStream(file), BUFFER_BYTES), checksum))) {
            if (in.readInt() != VERSION) {
                throw new DamageException("the base image's index has another version");
            }
            int lastFolded = in.readInt();
            Map<Long, PageTable> spaces = new TreeMap<>();
            for (int remaining = in.readInt(); remaining > 0; remaining--) {
                PageTable table = new PageTable();
                spaces.put(in.readLong(), table);
                for (long pages = in.readLong(); pages > 0; pages--) {
                    table.put(in.readLong(), in.readLong());
                }
            }
            int expected = (int) checksum.getValue();
            if (in.readInt() != expected) {
                throw new DamageException("the base image's index has a wrong checksum");
            }
            return new BaseIndex(lastFolded, spaces);
        } catch (EOFException e) {
            throw new DamageException("the base image's index is truncated", e);
        }
    }

    void write(Path file) throws IOException {
        CRC32C checksum = new CRC32C();
        try (DataOutputStream out = new DataOutputStream(new BufferedOutputStream(
                new CheckedOutputStream(Files.newOutputStream(file), checksum), BUFFER_BYTES))) {
            out.writeInt(VERSION);
            out.writeInt(lastFolded);
            out.writeInt(spaces.size());
            for (Map.Entry<Long, PageTable> space : spaces.entrySet()) {
                out.writeLong(space.getKey());
                out.writeLong(space.getValue().pageCount());
                space.getValue().forEach((address, value) -> {
                    out.writeLong(address);
                    out.writeLong(value);
                });
            }
            out.flush();
            out.writeInt((int) checksum.getValue());
        }
    }

    BitSet usedSlots() throws IOException {
        BitSet used = new BitSet();
        for (PageTable table : spaces.values()) {
            table.forEach((address, value) -> used.set(slot(value)));
        }
        return used;
    }
}

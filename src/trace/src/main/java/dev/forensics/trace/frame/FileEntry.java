package dev.forensics.trace.frame;

import dev.forensics.trace.disk.Binary;
import dev.forensics.trace.disk.DamageException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * A row of an incident's file table, stored as four longs. Files with equal content share it.
 *
 * @param content the owner of the content's FILE_BLOCK frames
 * @param blockCount how many of those there are, which tells a lost block from a block of zeros
 */
public record FileEntry(long fileId, long content, long size, long blockCount) {
    private static final int BYTES = 4 * Long.BYTES;

    public static byte[] encode(List<FileEntry> entries) {
        byte[] bytes = new byte[entries.size() * BYTES];
        ByteBuffer out = Binary.wrap(bytes);
        for (FileEntry entry : entries) {
            out.putLong(entry.fileId).putLong(entry.content).putLong(entry.size).putLong(entry.blockCount);
        }
        return bytes;
    }

    public static List<FileEntry> decode(Frame table) throws DamageException {
        if (table.header.rawLength() % BYTES != 0 || table.header.rawLength() / BYTES > FormatLimits.MAX_FILES) {
            throw new DamageException("its file table has an impossible length");
        }
        List<FileEntry> entries = new ArrayList<>();
        ByteBuffer in = Binary.wrap(table.payload());
        while (in.hasRemaining()) {
            FileEntry entry = new FileEntry(in.getLong(), in.getLong(), in.getLong(), in.getLong());
            if (entry.size < 0 || entry.size > FormatLimits.MAX_FILE_BYTES) {
                throw new DamageException("a stored file has an impossible size");
            }
            entries.add(entry);
        }
        return entries;
    }
}

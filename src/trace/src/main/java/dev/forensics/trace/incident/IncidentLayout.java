package dev.forensics.trace.incident;

import dev.forensics.trace.disk.Binary;
import java.nio.charset.StandardCharsets;

/**
 * The two ends of an incident file.
 *
 * <pre>
 * header   "FORENSIC" | version (8) | checksum (8)
 * frames   MANIFEST, FILE_TABLE, FILE_BLOCK..., chunks..., END
 * index    a copy of each frame's header
 * trailer  "INCIDENT" | number of frames (8) | checksum (8)
 * </pre>
 *
 * Frames follow each other without gaps, so the index needs no offsets and no byte escapes a checksum.
 */
final class IncidentLayout {
    static final int VERSION = 2;
    /** What later versions added is zero in it, so one reader serves all. */
    static final int OLDEST_VERSION = 1;

    static final int MARK_BYTES = 24;
    static final String HEADER_MAGIC = "FORENSIC";
    static final String TRAILER_MAGIC = "INCIDENT";

    private static final int MAGIC_BYTES = 8;

    private IncidentLayout() {}

    /** A header or a trailer. */
    static byte[] mark(String magic, long value) {
        byte[] mark = new byte[MARK_BYTES];
        Binary.wrap(mark).put(magic.getBytes(StandardCharsets.US_ASCII)).putLong(value);
        Binary.sign(mark, 0, MARK_BYTES);
        return mark;
    }

    /** Whether the bytes, however few, agree with the magic. */
    static boolean startsLike(byte[] mark, String magic) {
        return magic.startsWith(new String(mark, 0, Math.min(mark.length, MAGIC_BYTES), StandardCharsets.US_ASCII));
    }

    static boolean isIntact(byte[] mark, String magic) {
        return mark.length == MARK_BYTES && startsLike(mark, magic) && Binary.isSigned(mark, 0, MARK_BYTES);
    }

    static long value(byte[] mark) {
        return Binary.wrap(mark).getLong(MAGIC_BYTES);
    }
}

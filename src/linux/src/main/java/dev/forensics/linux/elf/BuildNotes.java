package dev.forensics.linux.elf;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Optional;

/** Names a program's build from the start of its file alone, where linkers put their notes. The file is untrusted. */
public final class BuildNotes {
    public static final int START_BYTES = 4096;

    private static final int MAGIC = 0x464c457f;
    private static final int PROGRAM_HEADER_BYTES = 56;
    private static final int PT_NOTE = 4;
    private static final int GNU = 0x00554e47;
    private static final int GNU_BUILD_ID = 3;
    private static final int GO = 0x00006f47;
    private static final int GO_BUILD_ID = 4;
    private static final int NOTE_HEADER_BYTES = 16;
    private static final int LONGEST_ID = 128;

    private BuildNotes() {}

    /** The GNU build id in hexadecimal, or else the last part of Go's, which is a hash of the content. */
    public static Optional<String> buildId(byte[] start) {
        ByteBuffer file = ByteBuffer.wrap(start).order(ByteOrder.LITTLE_ENDIAN);
        try {
            return note(file, GNU, GNU_BUILD_ID)
                    .map(HexFormat.of()::formatHex)
                    .or(() -> note(file, GO, GO_BUILD_ID)
                            .map(id -> new String(id, StandardCharsets.US_ASCII))
                            .map(id -> id.substring(id.lastIndexOf('/') + 1))
                            .filter(id -> id.matches("[\\w-]+")));
        } catch (IndexOutOfBoundsException notAtTheStart) {
            return Optional.empty();
        }
    }

    private static Optional<byte[]> note(ByteBuffer file, int owner, int type) {
        int headers = file.getInt(0) == MAGIC ? Short.toUnsignedInt(file.getShort(56)) : 0;
        for (int i = 0; i < headers; i++) {
            int header = file.getInt(32) + i * PROGRAM_HEADER_BYTES;
            int at = file.getInt(header + 8);
            long end = Math.min(file.limit(), at + file.getLong(header + 32));
            // Both owners' names take four bytes. Any other note ends the search in its segment.
            while (file.getInt(header) == PT_NOTE && at <= end - NOTE_HEADER_BYTES && file.getInt(at) == 4) {
                int size = file.getInt(at + 4);
                if (size <= 0 || size > LONGEST_ID) {
                    break;
                } else if (file.getInt(at + 8) == type && file.getInt(at + 12) == owner) {
                    byte[] id = new byte[size];
                    file.get(at + NOTE_HEADER_BYTES, id);
                    return Optional.of(id);
                }
                at += NOTE_HEADER_BYTES + (size + 3) / 4 * 4;
            }
        }
        return Optional.empty();
    }
}

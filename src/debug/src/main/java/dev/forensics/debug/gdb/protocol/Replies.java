package dev.forensics.debug.gdb.protocol;

import dev.forensics.debug.gdb.transport.PacketConnection;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;

/** The forms that replies share. A packet holds one character a byte. */
final class Replies {
    static final String OK = "OK";
    static final String UNSUPPORTED = "";
    static final String ERROR = "E01";

    /** Encoding may double it. */
    static final int LONGEST_DATA = PacketConnection.LONGEST_PACKET / 2 - 32;

    private Replies() {}

    static String okIf(boolean hasWorked) {
        return hasWorked ? OK : ERROR;
    }

    static String hex(byte[] bytes) {
        return HexFormat.of().formatHex(bytes);
    }

    static String hex(String text) {
        return hex(text.getBytes(StandardCharsets.UTF_8));
    }

    static String binary(byte[] bytes) {
        return new String(bytes, StandardCharsets.ISO_8859_1);
    }

    /** What there is of a range. */
    static byte[] part(byte[] whole, int offset, int length) {
        int start = Math.min(offset, whole.length);
        return Arrays.copyOfRange(whole, start, start + Math.min(length, whole.length - start));
    }
}

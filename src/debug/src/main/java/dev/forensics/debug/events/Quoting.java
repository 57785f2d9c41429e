package dev.forensics.debug.events;

import java.io.ByteArrayOutputStream;
import java.util.HexFormat;

/** Bytes as a C string literal in printable ASCII. */
public final class Quoting {
    private Quoting() {}

    /** Three dots follow if the bytes are only the start. */
    public static String quote(byte[] bytes, boolean isCut) {
        StringBuilder text = new StringBuilder("\"");
        for (byte next : bytes) {
            switch (next) {
                case '\n' -> text.append("\\n");
                case '\r' -> text.append("\\r");
                case '\t' -> text.append("\\t");
                case '"', '\\' -> text.append('\\').append((char) next);
                default ->
                    text.append(
                            next >= ' ' && next <= '~'
                                    ? String.valueOf((char) next)
                                    : "\\x" + HexFormat.of().toHexDigits(next));
            }
        }
        return text.append(isCut ? "\"..." : "\"").toString();
    }

    /** The bytes of a result of {@link #quote}. */
    public static byte[] unquote(String quoted) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (int at = 1; quoted.charAt(at) != '"'; at++) {
            if (quoted.charAt(at) != '\\') {
                bytes.write(quoted.charAt(at));
            } else if (quoted.charAt(++at) == 'x') {
                bytes.write(HexFormat.fromHexDigits(quoted, at + 1, at + 3));
                at += 2;
            } else {
                bytes.write("\n\r\t\"\\".charAt("nrt\"\\".indexOf(quoted.charAt(at))));
            }
        }
        return bytes.toByteArray();
    }

    public static String hex(long value) {
        return "0x" + Long.toHexString(value);
    }
}

package dev.forensics.linux;

import java.util.HexFormat;

/** Keeps text from a recorded program from steering a terminal, forging a log line or reordering what is shown. */
public final class SafeText {
    private SafeText() {}

    /** One line, in which control, escape, invisible and bidirectional characters are spelled out. */
    public static String escape(String text) {
        StringBuilder shown = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); ) {
            int character = text.codePointAt(i);
            i += Character.charCount(character);
            if (isPlain(character)) {
                shown.appendCodePoint(character);
            } else {
                shown.append(spell(character));
            }
        }
        return shown.toString();
    }

    private static boolean isPlain(int character) {
        return switch (Character.getType(character)) {
            case Character.CONTROL,
                    Character.FORMAT,
                    Character.SURROGATE,
                    Character.LINE_SEPARATOR,
                    Character.PARAGRAPH_SEPARATOR -> false;
            default -> true;
        };
    }

    private static String spell(int character) {
        HexFormat hex = HexFormat.of();
        return switch (character) {
            case '\n' -> "\\n";
            case '\r' -> "\\r";
            case '\t' -> "\\t";
            default -> {
                if (character < 0x80) {
                    yield "\\x" + hex.toHexDigits((byte) character);
                }
                yield character <= 0xffff
                        ? "\\u" + hex.toHexDigits((short) character)
                        : "\\U" + hex.toHexDigits(character);
            }
        };
    }
}

package dev.forensics.debug.sysroot;

import dev.forensics.linux.SafeText;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.stream.IntStream;

/** Zero-terminated strings, made harmless in place: their lengths stay, so no offset changes. */
final class ElfStrings {
    private ElfStrings() {}

    /** Leaves the position after the string's zero. */
    static void cleanNext(ByteBuffer bytes) {
        int start = bytes.position();
        boolean isPlainAscii = true;
        for (byte next; bytes.hasRemaining() && (next = bytes.get()) != 0; ) {
            isPlainAscii &= next >= ' ' && next <= '~';
        }
        if (!isPlainAscii) {
            int end = bytes.get(bytes.position() - 1) == 0 ? bytes.position() - 1 : bytes.position();
            String text = StandardCharsets.UTF_8
                    .decode(bytes.slice(start, end - start))
                    .toString();
            if (text.contains("\ufffd") || !SafeText.escape(text).equals(text)) {
                IntStream.range(start, end)
                        .filter(at -> bytes.get(at) < ' ' || bytes.get(at) > '~')
                        .forEach(at -> bytes.put(at, (byte) '?'));
            }
        }
    }

    static void cleanAll(ByteBuffer table) {
        while (table.hasRemaining()) {
            cleanNext(table);
        }
    }
}

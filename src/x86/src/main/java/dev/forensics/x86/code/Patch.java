package dev.forensics.x86.code;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.Objects;

/** Bytes to overwrite, at a file offset or a run-time address as its producer says. */
@SuppressWarnings("ArrayRecordComponent")
public record Patch(long position, byte[] original, byte[] replacement) {
    public Patch {
        if (original.length != replacement.length) {
            throw new IllegalArgumentException("a patch cannot change the length of code");
        }
    }

    public Patch shifted(long distance) {
        return new Patch(position + distance, original, replacement);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Patch patch
                && position == patch.position
                && Arrays.equals(original, patch.original)
                && Arrays.equals(replacement, patch.replacement);
    }

    @Override
    public int hashCode() {
        return Objects.hash(position, Arrays.hashCode(original), Arrays.hashCode(replacement));
    }

    @Override
    public String toString() {
        HexFormat hex = HexFormat.of();
        return "0x%x: %s -> %s".formatted(position, hex.formatHex(original), hex.formatHex(replacement));
    }
}

package dev.forensics.report.inference;

import dev.forensics.linux.proc.ProcessMemory;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;

/**
 * A bad value's bytes, with those around them in memory, to be looked for in inputs. A match counts only if it is too long
 * and too unusual to be chance. Zeros, ones and spaces fill all kinds of data, so they add nothing.
 */
public final class BytePattern {
    /** Bytes of text say less than others. */
    private static final int TELLING_TEXT = 6;

    private static final int TELLING_BINARY = 4;
    private static final int TELLING_IN_VALUE = 3;

    /** The value is at {@code offset} in the input. With what matches around it, so many bytes tell. It may have an equal further on. */
    record Match(int offset, int strength, boolean hasEqual) {}

    private final byte[] memory;
    private final int valueAt;
    private final int length;

    /** The value's last zeros are left out, since a copy of a string or of a narrower number adds them. */
    public BytePattern(byte[] memory, int valueAt, int size) {
        this.memory = memory;
        this.valueAt = valueAt;
        int used = size;
        while (used > 0 && memory[valueAt + used - 1] == 0) {
            used--;
        }
        this.length = used;
    }

    public static BytePattern of(long value) {
        return new BytePattern(
                ProcessMemory.littleEndian(Long.BYTES).putLong(value).array(), 0, Long.BYTES);
    }

    /** Whether memory would hardly hold this value by chance. */
    public static boolean isRare(long value) {
        return of(value).telling(0, Long.BYTES) >= TELLING_BINARY;
    }

    boolean isWorthSearching() {
        return telling(valueAt, valueAt + length) >= TELLING_IN_VALUE;
    }

    byte[] bytes() {
        return Arrays.copyOfRange(memory, valueAt, valueAt + length);
    }

    private int telling(int from, int to) {
        int count = 0;
        for (int at = from; at < to; at++) {
            count += memory[at] == 0 || memory[at] == -1 || memory[at] == ' ' ? 0 : 1;
        }
        return count;
    }

    private boolean isText(int from, int to) {
        for (int at = from; at < to; at++) {
            if (memory[at] < ' ' && "\0\t\r\n".indexOf(memory[at]) < 0) {
                return false;
            }
        }
        return true;
    }

    /** The best match between the buffer's position and its limit, and the first of equals. */
    Optional<Match> in(ByteBuffer buffer) {
        if (!isWorthSearching()) {
            return Optional.empty();
        }
        ByteBuffer input = buffer.slice();
        Match best = null;
        for (int offset = 0; offset + length <= input.limit(); offset++) {
            if (input.get(offset) != memory[valueAt]) {
                continue;
            }
            int shift = offset - valueAt;
            int end = valueAt;
            while (end < memory.length && end + shift < input.limit() && input.get(end + shift) == memory[end]) {
                end++;
            }
            if (end < valueAt + length) {
                continue;
            }
            int start = valueAt;
            while (start > 0 && start + shift > 0 && input.get(start - 1 + shift) == memory[start - 1]) {
                start--;
            }
            int strength = telling(start, end);
            if (strength >= (isText(start, end) ? TELLING_TEXT : TELLING_BINARY)
                    && (best == null || strength > best.strength)) {
                best = new Match(offset, strength, false);
            } else if (best != null && strength == best.strength) {
                best = new Match(best.offset, strength, true);
            }
        }
        return Optional.ofNullable(best);
    }
}

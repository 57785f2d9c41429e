package dev.forensics.linux.elf;

import java.util.Arrays;

/** Functions collected in any order. Each is packed into one long, so that sorting 100,000 of them is quick. */
final class SortedFunctions implements FunctionTable {
    private final long base;
    private long[] packed = new long[256];
    private int count;

    SortedFunctions(Headers headers) {
        base = headers.segments.isEmpty() ? 0 : headers.segments.get(0).address();
    }

    void add(long address, long length) {
        long distance = address - base;
        if (distance < 0 || distance > Integer.MAX_VALUE || length < 0 || length > Integer.MAX_VALUE) {
            return;
        }
        if (count == packed.length) {
            packed = Arrays.copyOf(packed, count * 2);
        }
        packed[count++] = distance << 32 | length;
    }

    /** Ends the collecting. Of several functions at one address, {@link #floor} finds the longest. */
    FunctionTable sort() {
        Arrays.sort(packed, 0, count);
        return this;
    }

    @Override
    public int count() {
        return count;
    }

    @Override
    public long start(int index) {
        return base + (packed[index] >>> 32);
    }

    @Override
    public long length(int index) {
        return (int) packed[index];
    }
}

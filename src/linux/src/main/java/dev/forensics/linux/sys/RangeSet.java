package dev.forensics.linux.sys;

import java.util.Arrays;

/** An immutable set of addresses, as sorted half-open ranges that do not touch. */
public final class RangeSet {
    public static final RangeSet EMPTY = new RangeSet(new long[0]);

    private final long[] bounds;

    private RangeSet(long[] bounds) {
        this.bounds = bounds;
    }

    /** Collects ranges that come in ascending order of their starts. */
    public static final class Builder {
        private long[] bounds = new long[16];
        private int size;

        public Builder add(long start, long end) {
            if (start >= end) {
                return this;
            }
            if (size > 0 && start <= bounds[size - 1]) {
                if (start < bounds[size - 2]) {
                    throw new IllegalArgumentException("ranges out of order");
                }
                bounds[size - 1] = Math.max(bounds[size - 1], end);
                return this;
            }
            if (size == bounds.length) {
                bounds = Arrays.copyOf(bounds, size * 2);
            }
            bounds[size++] = start;
            bounds[size++] = end;
            return this;
        }

        public RangeSet build() {
            return new RangeSet(Arrays.copyOf(bounds, size));
        }
    }

    public static RangeSet of(long start, long end) {
        return new Builder().add(start, end).build();
    }

    public int rangeCount() {
        return bounds.length / 2;
    }

    public long start(int range) {
        return bounds[2 * range];
    }

    public long end(int range) {
        return bounds[2 * range + 1];
    }

    public boolean isEmpty() {
        return bounds.length == 0;
    }

    public long byteCount() {
        long total = 0;
        for (int range = 0; range < rangeCount(); range++) {
            total += end(range) - start(range);
        }
        return total;
    }

    public long pageCount() {
        return byteCount() / Kernel.PAGE_BYTES;
    }

    public boolean contains(long address) {
        return firstBoundAbove(address) % 2 == 1;
    }

    private int firstBoundAbove(long address) {
        int found = Arrays.binarySearch(bounds, address);
        return found >= 0 ? found + 1 : -found - 1;
    }

    /** The part between two addresses. Costs only as much as it returns. */
    public RangeSet within(long start, long end) {
        Builder part = new Builder();
        for (int range = firstBoundAbove(start) / 2; range < rangeCount() && start(range) < end; range++) {
            part.add(Math.max(start, start(range)), Math.min(end, end(range)));
        }
        return part.build();
    }

    /** The lowest addresses, up to so many bytes. */
    public RangeSet first(long byteLimit) {
        Builder part = new Builder();
        long left = byteLimit;
        for (int range = 0; range < rangeCount() && left > 0; range++) {
            long taken = Math.min(left, end(range) - start(range));
            part.add(start(range), start(range) + taken);
            left -= taken;
        }
        return part.build();
    }

    /** Only the ranges of at least this length. */
    public RangeSet runsOf(long leastBytes) {
        Builder runs = new Builder();
        for (int range = 0; range < rangeCount(); range++) {
            if (end(range) - start(range) >= leastBytes) {
                runs.add(start(range), end(range));
            }
        }
        return runs.build();
    }

    /** The pages that it touches. */
    public RangeSet wholePages() {
        Builder pages = new Builder();
        for (int range = 0; range < rangeCount(); range++) {
            pages.add(Kernel.pageStart(start(range)), Kernel.pageEnd(end(range)));
        }
        return pages.build();
    }

    public RangeSet shifted(long distance) {
        return new RangeSet(Arrays.stream(bounds).map(bound -> bound + distance).toArray());
    }

    public RangeSet union(RangeSet other) {
        return other.isEmpty() ? this : combine(other, 0b1110);
    }

    public RangeSet minus(RangeSet other) {
        return other.isEmpty() ? this : combine(other, 0b0010);
    }

    public RangeSet intersection(RangeSet other) {
        return combine(other, 0b1000);
    }

    /** Bit (in this ? 1 : 0) + (in other ? 2 : 0) of the table says whether an address is kept. */
    private RangeSet combine(RangeSet other, int truthTable) {
        long[] result = new long[bounds.length + other.bounds.length];
        int size = 0;
        for (int mine = 0, theirs = 0; mine < bounds.length || theirs < other.bounds.length; ) {
            long at = Math.min(
                    mine < bounds.length ? bounds[mine] : Long.MAX_VALUE,
                    theirs < other.bounds.length ? other.bounds[theirs] : Long.MAX_VALUE);
            mine += mine < bounds.length && bounds[mine] == at ? 1 : 0;
            theirs += theirs < other.bounds.length && other.bounds[theirs] == at ? 1 : 0;
            if (((truthTable >> (mine % 2 + 2 * (theirs % 2))) & 1) != size % 2) {
                result[size++] = at;
            }
        }
        return new RangeSet(Arrays.copyOf(result, size));
    }

    /** Start and end of each range, in turn. */
    public long[] toArray() {
        return bounds.clone();
    }

    /** The address of every page. */
    public long[] pages() {
        long[] pages = new long[Math.toIntExact(pageCount())];
        int count = 0;
        for (int range = 0; range < rangeCount(); range++) {
            for (long page = start(range); page < end(range); page += Kernel.PAGE_BYTES) {
                pages[count++] = page;
            }
        }
        return pages;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof RangeSet set && Arrays.equals(bounds, set.bounds);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(bounds);
    }
}

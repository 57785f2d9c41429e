package dev.forensics.trace.page;

import dev.forensics.linux.ForensicsException;

/** Rules for page addresses and for ranges of them. Addresses are unsigned. */
public final class PageAddresses {
    static final int PAGE_SHIFT = 12;

    private PageAddresses() {}

    public static boolean areAligned(long... addresses) {
        long bits = 0;
        for (long address : addresses) {
            bits |= address;
        }
        return (bits & (PageImage.PAGE_SIZE - 1)) == 0;
    }

    public static boolean areSortedRanges(long[] ranges) {
        for (int i = 1; i < ranges.length; i++) {
            if (Long.compareUnsigned(ranges[i - 1], ranges[i]) > 0) {
                return false;
            }
        }
        return ranges.length % 2 == 0;
    }

    public static void requireAligned(long... addresses) {
        if (!areAligned(addresses)) {
            throw new ForensicsException("a page's address must be a multiple of 4096");
        }
    }

    public static void requireSortedRanges(long[] ranges) {
        if (!areSortedRanges(ranges)) {
            throw new ForensicsException("address ranges must be sorted start,end pairs that do not overlap");
        }
    }

    /** The number of the first page that starts at or after the address. */
    static long pageAtOrAfter(long address) {
        return (address >>> PAGE_SHIFT) + ((address & (PageImage.PAGE_SIZE - 1)) == 0 ? 0 : 1);
    }
}

package dev.forensics.trace.ring;

import org.jspecify.annotations.Nullable;

/**
 * What a ring holds.
 *
 * @param firstSegment the oldest segment; in an empty ring, the next one
 * @param firstSegmentStartNs 0 in an empty ring
 * @param shortfall why the window is shorter than asked, if it is
 */
public record RingUsage(
        long ringBytes,
        long baseBytes,
        long fileBytes,
        int firstSegment,
        long firstSegmentStartNs,
        @Nullable String shortfall) {
    public static final RingUsage EMPTY = new RingUsage(0, 0, 0, 0, 0, null);
}

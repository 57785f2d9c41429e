package dev.forensics.trace.ring;

import dev.forensics.linux.log.Log;
import dev.forensics.trace.page.PageImage;
import java.io.IOException;
import java.util.Collection;
import java.util.Map;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * Decides which segments leave a ring, and remembers why the window is short.
 *
 * <p>If the base image cannot take the segments that are due, later ones are tried with them, since those may give up
 * pages. Without this, one oversized process would block eviction for ever, even after it has gone.
 */
final class Evictor {
    private static final Logger LOG = Log.of(Evictor.class);
    private static final String RING_LIMIT = "the window does not fit in max-ring-size";
    private static final String BASE_LIMIT = "the service's memory and mapped files exceed max-base-size";
    private static final String DISK_LIMIT = "the disk has no room for the base image";

    private final RingLimits limits;
    private @Nullable String shortfall;

    Evictor(RingLimits limits) {
        this.limits = limits;
    }

    @Nullable
    String shortfall() {
        return shortfall;
    }

    void noteShortfall(@Nullable String reason) {
        shortfall = reason;
    }

    void evict(Generation ring, long nowNs, int firstOpenSegment) throws IOException {
        NavigableMap<Integer, Segment> closed = ring.segments.headMap(firstOpenSegment, false);
        Segment lastDue = null;
        long remainingBytes = ring.ringBytes();
        for (Segment segment : closed.values()) {
            Map.Entry<Integer, Segment> next = ring.segments.higherEntry(segment.number);
            if (next == null || !isBeforeWindow(next.getValue(), nowNs)) {
                if (remainingBytes <= limits.maxRingBytes()) {
                    break;
                }
                shortfall = RING_LIMIT;
            }
            remainingBytes -= segment.bytes();
            lastDue = segment;
        }
        if (lastDue != null) {
            fold(ring, closed.values(), lastDue.number);
        }
        if (!ring.segments.isEmpty()
                && isBeforeWindow(ring.segments.firstEntry().getValue(), nowNs)) {
            shortfall = null;
        }
    }

    private boolean isBeforeWindow(Segment segment, long nowNs) {
        return limits.windowNs() != Long.MAX_VALUE && nowNs - segment.startNs >= limits.windowNs();
    }

    private void fold(Generation ring, Collection<Segment> closed, int lastDue) throws IOException {
        Fold fold = ring.base.beginFold();
        for (Segment segment : closed) {
            fold.plan(segment);
            if (segment.number < lastDue) {
                continue;
            }
            long budget = limits.maxBaseBytes() - ring.files.bytesOf(ring.filesUsedAfter(segment.number));
            if (fold.pageCount() * PageImage.PAGE_SIZE > budget) {
                shortfall = BASE_LIMIT;
            } else if (!ring.base.diskHasRoomFor(fold)) {
                shortfall = DISK_LIMIT;
            } else {
                ring.base.commit(fold);
                ring.dropFolded();
                ring.base.trim(budget);
                LOG.debug(
                        "{}: folded up to segment {}; the base image has {} pages",
                        ring.directory,
                        segment.number,
                        fold.pageCount());
                return;
            }
        }
        throw new RingFullException(shortfall + (BASE_LIMIT.equals(shortfall) ? "; raise it" : "; free some space"));
    }
}

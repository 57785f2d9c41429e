package dev.forensics.replay.process;

import dev.forensics.linux.sys.RangeSet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** Where in the pool one group's shared objects lie. An object gets room piece by piece, as parts of it are mapped. */
public final class SharedObjects implements AutoCloseable {
    private final SharedPool pool;
    private final Map<Long, NavigableMap<Long, Extent>> objects = new HashMap<>();

    /** {@code length} bytes from {@code offset} of an object lie at {@code poolOffset}. */
    public record Extent(long offset, long length, long poolOffset) {}

    SharedObjects(SharedPool pool) {
        this.pool = pool;
    }

    public boolean has(long object) {
        return objects.containsKey(object);
    }

    /** The pieces of a range, in order. What has no room yet gets some, filled with zeros. */
    public List<Extent> extents(long object, long offset, long length) {
        NavigableMap<Long, Extent> known = objects.computeIfAbsent(object, unused -> new TreeMap<>());
        List<Extent> pieces = new ArrayList<>();
        for (long at = offset, end = offset + length; at < end; ) {
            Map.Entry<Long, Extent> below = known.floorEntry(at);
            Extent extent = below == null ? null : below.getValue();
            if (extent == null || extent.offset + extent.length <= at) {
                Long above = known.higherKey(at);
                long bytes = (above == null ? end : Math.min(end, above)) - at;
                extent = new Extent(at, bytes, pool.allocate(bytes));
                known.put(at, extent);
            }
            long bytes = Math.min(end, extent.offset + extent.length) - at;
            pieces.add(new Extent(at, bytes, extent.poolOffset + at - extent.offset));
            at += bytes;
        }
        return pieces;
    }

    public void clear(long object, long offset, long length) {
        extents(object, offset, length).forEach(extent -> pool.clear(extent.poolOffset, extent.length));
    }

    /** The offsets in a range that may hold anything but zeros. */
    RangeSet touched(long object, long offset, long length) {
        return extents(object, offset, length).stream()
                .map(extent ->
                        pool.touched(extent.poolOffset, extent.length).shifted(extent.offset - extent.poolOffset))
                .reduce(RangeSet.EMPTY, RangeSet::union);
    }

    public void write(long object, long offset, byte[] bytes, int from, int length) {
        for (Extent extent : extents(object, offset, length)) {
            pool.write(extent.poolOffset, bytes, from + (int) (extent.offset - offset), (int) extent.length);
        }
    }

    public void copyTo(SharedObjects copy) {
        objects.forEach((object, extents) -> extents.values().forEach(extent -> {
            for (Extent piece : copy.extents(object, extent.offset, extent.length)) {
                pool.copy(extent.poolOffset + piece.offset - extent.offset, piece.poolOffset, piece.length);
            }
        }));
    }

    /** Gives back the room of all others. Nothing may map them any more. */
    public void retain(Set<Long> kept) {
        objects.entrySet().removeIf(object -> {
            boolean isDropped = !kept.contains(object.getKey());
            if (isDropped) {
                object.getValue().values().forEach(extent -> pool.release(extent.poolOffset, extent.length));
            }
            return isDropped;
        });
    }

    @Override
    public void close() {
        retain(Set.of());
    }
}

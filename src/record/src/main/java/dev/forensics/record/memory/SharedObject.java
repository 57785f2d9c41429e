package dev.forensics.record.memory;

import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.ring.Journal;
import dev.forensics.trace.checkpoint.Checkpoint.SharedImage;
import dev.forensics.trace.checkpoint.Mapping;
import java.util.HashMap;
import java.util.Map;

/**
 * Writable memory that several mappings can show. A page may have been written by a process that has since unmapped it or
 * ended, so page tables cannot tell what changed between checkpoints: each compares every page's hash with the one last
 * stored.
 */
public final class SharedObject {
    private static final int PAGE_BYTES = Kernel.PAGE_BYTES;

    private final Journal journal;
    /** By batch. Zero stands for a page that is not stored. */
    private final Map<Long, long[]> hashes = new HashMap<>();

    private final PageHash hasher = new PageHash();

    private long id;
    private RangeSet nonZero = RangeSet.EMPTY;
    /** What the checkpoint that is under way has yet to compare. */
    private RangeSet stale = RangeSet.EMPTY;

    private long sweepNs = System.nanoTime();
    private long upToDateNs = sweepNs;

    public SharedObject(Journal journal) {
        this.journal = journal;
        this.id = journal.nextId();
    }

    public Mapping describe(MapsEntry entry) {
        return new Mapping(
                entry.start(), entry.end(), entry.protection(), Mapping.Kind.SHARED, id, entry.offset(), entry.name());
    }

    public void markAllStale(SharedContent content) {
        sweepNs = System.nanoTime();
        stale = content.populated();
        nonZero = nonZero.intersection(stale);
    }

    /** These offsets may have changed since they were compared. */
    public void markStale(RangeSet offsets) {
        stale = stale.union(offsets);
    }

    public long storedBytes() {
        return nonZero.byteCount();
    }

    public long staleBytes() {
        return stale.byteCount();
    }

    /** Stores those of one batch of stale pages that have changed. */
    public void compareSome(SharedContent content) {
        RangeSet batch = stale.first(PageBuffers.BATCH_BYTES);
        long[] offsets = batch.pages();
        byte[] pages = PageBuffers.take(offsets.length);
        content.read(batch, pages);
        RangeSet.Builder found = new RangeSet.Builder();
        PageBuffers.store(journal, id, offsets, pages, (offset, bytes, at) -> {
            if (SharedContent.isZero(bytes, at)) {
                return false;
            }
            found.add(offset, offset + PAGE_BYTES);
            return remember(offset, hasher.of(bytes, at));
        });
        nonZero = nonZero.minus(batch).union(found.build());
        stale = stale.minus(batch);
        upToDateNs = stale.isEmpty() ? sweepNs : upToDateNs;
    }

    /** True if it is news. */
    private boolean remember(long offset, long hash) {
        long[] known = hashes.computeIfAbsent(
                offset / PageBuffers.BATCH_BYTES, key -> new long[ProcessMemory.MAX_PAGES_PER_READ]);
        int place = (int) (offset % PageBuffers.BATCH_BYTES / PAGE_BYTES);
        boolean isNew = known[place] != hash;
        known[place] = hash;
        return isNew;
    }

    public SharedImage image() {
        return new SharedImage(id, nonZero);
    }

    /** The stale pages of which the ring has no earlier version either. */
    public RangeSet unknownPages() {
        return stale.minus(nonZero);
    }

    /** No stored page is older than this. */
    public long upToDateNs() {
        return upToDateNs;
    }

    /** Gives up the ring's copy, because nobody maps the object any more or some of the copy was lost. */
    public void startOver() {
        int segment = journal.segment();
        long space = id;
        if (!hashes.isEmpty()) {
            journal.writer().submit(0, ring -> ring.retainPages(segment, space, new long[0]));
        }
        hashes.clear();
        stale = stale.union(nonZero);
        nonZero = RangeSet.EMPTY;
        id = journal.nextId();
    }
}

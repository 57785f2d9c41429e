package dev.forensics.record.memory;

import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.proc.PageMap;
import dev.forensics.linux.proc.PidHandle;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import java.util.HashMap;
import java.util.Map;

/**
 * Keeps a process's transparent huge pages, which the kernel splits at the first write after a write protection.
 *
 * <p>Those that the program writes to stay unprotected between checkpoints. They then count as written in full, and
 * hashes tell what has changed. If they are few, they are <em>spared</em> during a checkpoint too, and compared in its
 * pause. Otherwise the pause would be long, so they are protected while they are copied, and those that split meanwhile
 * are put together again. That is no use where the program rewrites them faster than they are copied, so those are
 * spared as well.
 */
final class HugePages {
    static final long BYTES = 2 << 20;

    private static final int SMALL_PAGES = (int) (BYTES / Kernel.PAGE_BYTES);
    private static final int MADV_COLLAPSE = 25;
    /** Each checkpoint may have to read all of them. */
    private static final long MOST_KEPT_BYTES = 2L << 30;

    private static final long MOST_SPARED_BYTES = 16 << 20;
    /** For a recorder that may not put pages together, a longer pause is the only way to keep them. */
    private static final long MOST_SPARED_BYTES_WITHOUT_COLLAPSE = 256 << 20;

    /** Comparing is much quicker than storing, so this many times as much adds little to a pause. */
    private static final int COMPARED_FOR_EACH_STORED = 4;

    /** The kernel holds a page for a moment now and then, but a pinned one for good. */
    private static final int MOST_TIMES_BUSY = 5;

    private static final long QUIET_NS = 200_000_000;
    private static final long STEP_NS = 2_000_000;

    private final PidHandle process;
    private final PageMap pageMap;
    private final WriteTracker tracker;
    /** By huge page. Zero stands for a page that has not been stored. */
    private final Map<Long, long[]> hashes = new HashMap<>();

    private final Map<Long, Integer> timesBusy = new HashMap<>();
    private final PageHash hasher = new PageHash();

    private RangeSet kept = RangeSet.EMPTY;
    private RangeSet changed = RangeSet.EMPTY;
    private RangeSet spared = RangeSet.EMPTY;
    private RangeSet unprotected = RangeSet.EMPTY;
    private RangeSet split = RangeSet.EMPTY;
    /** Zero for a recorder that can put pages together. */
    private long neverProtectedBytes;

    private long changedBytesInPause;
    private boolean needsUnprotecting;
    private long nextLookNs = System.nanoTime();

    HugePages(PidHandle process, PageMap pageMap, WriteTracker tracker) {
        this.process = process;
        this.pageMap = pageMap;
        this.tracker = tracker;
    }

    private static RangeSet around(long address) {
        long start = address & -BYTES;
        return RangeSet.of(start, start + BYTES);
    }

    private void keep(RangeSet huge) {
        kept = kept.union(huge.minus(kept).first(MOST_KEPT_BYTES - kept.byteCount()));
    }

    /** After a collection, which has protected these among others. More may follow soon, as in a preemption. */
    void noteProtected(RangeSet huge) {
        keep(huge);
        unprotected = unprotected.union(huge.intersection(kept));
        needsUnprotecting = true;
        split = RangeSet.EMPTY;
        nextLookNs = System.nanoTime() + QUIET_NS;
    }

    /** Chooses the pages to spare until the pause. An agent that {@code isPatient} waits for a pause of any length. */
    void beginCheckpoint(RangeSet huge, boolean isPatient) {
        keep(huge);
        if (process.advise(0, 0, MADV_COLLAPSE) == 0) {
            RangeSet written = pageMap.scan(huge, PageMap.HUGE | PageMap.WRITTEN, 0);
            long affordableBytes = Math.max(MOST_SPARED_BYTES, changedBytesInPause * COMPARED_FOR_EACH_STORED);
            spared = written.byteCount() <= affordableBytes ? written.intersection(kept) : RangeSet.EMPTY;
        } else {
            neverProtectedBytes = isPatient ? MOST_KEPT_BYTES : MOST_SPARED_BYTES_WITHOUT_COLLAPSE;
            spared = huge.intersection(kept).first(neverProtectedBytes);
        }
        tracker.unprotect(spared);
    }

    RangeSet kept() {
        return kept;
    }

    RangeSet spared() {
        return spared;
    }

    /** Those that changed before the last checkpoint, and would probably split if they were protected. */
    RangeSet busy() {
        return unprotected;
    }

    void beginPause() {
        changedBytesInPause = 0;
    }

    /** Before the pause ends. Pages that have not changed since the last checkpoint stay protected. */
    void endCheckpoint(RangeSet huge) {
        keep(huge);
        unprotected = changed.union(huge.intersection(kept).first(neverProtectedBytes));
        tracker.unprotect(unprotected.intersection(huge));
        changed = RangeSet.EMPTY;
        spared = RangeSet.EMPTY;
        needsUnprotecting = true;
        nextLookNs = System.nanoTime();
    }

    /** For every page that is about to be stored. False if it is as it was the last time. */
    boolean hasChanged(long address, byte[] content, int at) {
        if (!kept.contains(address)) {
            return true;
        }
        long[] known = hashes.computeIfAbsent(address & -BYTES, unused -> new long[SMALL_PAGES]);
        int place = (int) (address % BYTES / Kernel.PAGE_BYTES);
        long hash = hasher.of(content, at);
        if (known[place] == hash) {
            return false;
        }
        changedBytesInPause += known[place] == 0 ? 0 : Kernel.PAGE_BYTES;
        known[place] = hash;
        changed = changed.contains(address) ? changed : changed.union(around(address));
        return true;
    }

    /** Between checkpoints, does a short step of putting split pages together. True if there is more to do at once. */
    boolean restore() {
        long startNs = System.nanoTime();
        if (kept.isEmpty() || (split.isEmpty() && startNs - nextLookNs < 0)) {
            return false;
        }
        if (split.isEmpty()) {
            nextLookNs = startNs + QUIET_NS;
            tracker.unprotect(needsUnprotecting ? unprotected : RangeSet.EMPTY);
            needsUnprotecting = false;
            split = kept.minus(pageMap.scan(kept, PageMap.HUGE, 0));
        }
        while (!split.isEmpty() && System.nanoTime() - startNs < STEP_NS) {
            RangeSet page = around(split.start(0));
            split = split.minus(page);
            if (!collapseOrPostpone(page)) {
                kept = kept.minus(page);
                hashes.remove(page.start(0));
                timesBusy.remove(page.start(0));
            }
        }
        return !split.isEmpty();
    }

    /** If the program has dropped a part, or shares it with a child, it was split anyway and would grow by a copy. */
    private boolean collapseOrPostpone(RangeSet page) {
        if (!pageMap.ownsAll(page.start(0), SMALL_PAGES)) {
            return false;
        }
        tracker.unprotect(page);
        long result = process.advise(page.start(0), BYTES, MADV_COLLAPSE);
        if (result == -Errno.EAGAIN) {
            return timesBusy.merge(page.start(0), 1, Integer::sum) < MOST_TIMES_BUSY;
        }
        timesBusy.remove(page.start(0));
        return result == BYTES;
    }
}

package dev.forensics.record.memory;

import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.PageMap;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.arena.AgentMemory;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Tells which pages a process has written, through userfaultfd's asynchronous write protection and PAGEMAP_SCAN.
 *
 * <p>It needs no word from the events. A mapping that is new, replaced or moved is not registered, so all its pages count
 * as written, and it is registered then. Only pages that exist are protected, so a reservation costs nothing. Without a
 * userfaultfd every page counts as written, every time.
 */
public final class WriteTracker implements AutoCloseable {
    private static final int NOT_PRIVATE = PageMap.FILE | PageMap.ZERO_PAGE | PageMap.GUARD;
    /** Without PAGEMAP_SCAN each page of a mapping takes time, so larger ones are first looked up in smaps. */
    private static final long LARGE_MAPPING_BYTES = 1L << 30;

    private static final long BULK_BYTES = 4 << 20;

    private final int pid;
    private final ProcessMemory memory;
    private @Nullable Tracking tracking;
    private RangeSet sharedWrites = RangeSet.EMPTY;

    private record Tracking(Userfaultfd faults, TrackedMappings mappings) {}

    public WriteTracker(int pid, ProcessMemory memory) {
        this.pid = pid;
        this.memory = memory;
    }

    /** Takes over a userfaultfd that the process has opened. */
    public void use(Descriptor userfaultfd) {
        if (tracking != null) {
            userfaultfd.close();
            return;
        }
        tracking = Userfaultfd.of(userfaultfd)
                .map(faults -> new Tracking(faults, new TrackedMappings(memory, faults)))
                .orElse(null);
    }

    public boolean isExact() {
        return tracking != null;
    }

    /** The pages that exist and are neither a file's nor shared. */
    RangeSet privatePages() {
        if (PageMap.canScan()) {
            return memory.pageMap().privatePages(AgentMemory.PROGRAM_ADDRESSES);
        }
        List<MapsEntry> maps = memory.maps();
        RangeSet empty = maps.stream().anyMatch(entry -> entry.length() > LARGE_MAPPING_BYTES)
                ? Smaps.mappingsWithoutPrivatePages(pid)
                : RangeSet.EMPTY;
        return memory.pageMap()
                .privatePages(addresses(maps, entry -> !entry.shared() && !entry.isKernelData())
                        .intersection(AgentMemory.PROGRAM_ADDRESSES)
                        .minus(empty));
    }

    /** The private pages written since the last call, apart from {@code spared} ones. The process may be running.
     * {@code known} are small pages that it has had, and only make this faster. */
    PageMap.Survey collect(RangeSet spared, RangeSet known) {
        if (tracking == null) {
            return PageMap.Survey.allWritten(privatePages());
        }
        RangeSet unchanged = UnchangedPages.among(known, memory.pageMap());
        return collect(tracking, AgentMemory.PROGRAM_ADDRESSES.minus(spared).minus(unchanged), NOT_PRIVATE);
    }

    /** The private pages that the next collection would find. */
    RangeSet written() {
        if (tracking == null) {
            return privatePages();
        }
        return memory.pageMap().scan(AgentMemory.PROGRAM_ADDRESSES, PageMap.WRITTEN, NOT_PRIVATE);
    }

    /** The pages of shared mappings that this process has written since the last call. */
    public RangeSet collectShared(RangeSet mappings) {
        RangeSet written = tracking == null || mappings.isEmpty()
                ? mappings
                : collect(tracking, mappings, PageMap.ZERO_PAGE).written();
        sharedWrites = sharedWrites.union(written);
        return written;
    }

    /** The same, and what other collections have found since the last call of this. */
    public RangeSet takeSharedWrites(RangeSet mappings) {
        collectShared(mappings);
        RangeSet written = sharedWrites;
        sharedWrites = RangeSet.EMPTY;
        return written;
    }

    private PageMap.Survey collect(Tracking exact, RangeSet where, int excluded) {
        return PageMap.Survey.allWritten(exact.mappings.registerNew(where, excluded))
                .union(memory.pageMap().surveyAndProtect(where, PageMap.WRITTEN, excluded));
    }

    /** All private pages, and those written since the last collection. {@code spared} ones are left unprotected. */
    PageMap.Survey survey(List<MapsEntry> maps, RangeSet spared, RangeSet known) {
        if (tracking == null) {
            return PageMap.Survey.allWritten(privatePages());
        }
        tracking.mappings.refresh(maps);
        RangeSet unregistered = tracking.mappings.registerNew(AgentMemory.PROGRAM_ADDRESSES, NOT_PRIVATE);
        // Asking whether a page is a file's costs the kernel a cache miss for each, so the bulk is spared the question.
        RangeSet bulk = anonymous(maps, BULK_BYTES);
        // A protected shared page that is punched or evicted leaves a marker, which looks like a private page in swap.
        RangeSet rest = AgentMemory.PROGRAM_ADDRESSES.minus(bulk).minus(addresses(maps, MapsEntry::shared));
        PageMap pageMap = memory.pageMap();
        RangeSet unchanged = UnchangedPages.among(known.intersection(bulk), pageMap);
        return PageMap.Survey.allWritten(unregistered.union(pageMap.scan(spared, 0, NOT_PRIVATE)))
                .union(new PageMap.Survey(unchanged, RangeSet.EMPTY, RangeSet.EMPTY))
                .union(pageMap.surveyAndProtect(bulk.minus(spared).minus(unchanged), 0, PageMap.ZERO_PAGE))
                .union(pageMap.surveyAndProtect(rest.minus(spared), 0, NOT_PRIVATE));
    }

    private static RangeSet anonymous(List<MapsEntry> maps, long leastBytes) {
        return addresses(maps, entry -> entry.length() >= leastBytes && !entry.isFile() && !entry.shared());
    }

    private static RangeSet addresses(List<MapsEntry> maps, Predicate<MapsEntry> test) {
        RangeSet.Builder ranges = new RangeSet.Builder();
        maps.stream().filter(test).forEach(entry -> ranges.add(entry.start(), entry.end()));
        return ranges.build();
    }

    /** The transparent huge pages that write protection could split. */
    RangeSet hugePages(List<MapsEntry> maps) {
        return tracking == null
                ? RangeSet.EMPTY
                : memory.pageMap().scan(anonymous(maps, HugePages.BYTES), PageMap.HUGE, PageMap.ZERO_PAGE);
    }

    public boolean hasGuardRegions() {
        return PageMap.GUARD != 0
                && !memory.pageMap()
                        .scan(AgentMemory.PROGRAM_ADDRESSES, PageMap.GUARD, 0)
                        .isEmpty();
    }

    /** Lets mappings in and beside a range merge. What they hold then counts as written. */
    public void untrack(long start, long end) {
        if (tracking != null) {
            tracking.mappings.untrack(start, end);
        } else {
            TrackedMappings.publishNone(memory);
        }
    }

    /** For a tracked mapping that has grown in place by this range. */
    public void noteGrowth(long start, long end) {
        if (tracking != null) {
            tracking.mappings.noteGrowth(start, end);
        } else {
            TrackedMappings.publishNone(memory);
        }
    }

    /** Whether a range is filled by mappings that the kernel would have made one, but for tracking. */
    public boolean areAlike(long start, long end) {
        if (AgentMemory.PROGRAM_ADDRESSES.within(start, end).byteCount() != end - start || start == end) {
            return false;
        }
        List<MapsEntry> parts = memory.mapsOverlapping(start, end);
        return !parts.isEmpty()
                && parts.get(0).contains(start)
                && parts.get(parts.size() - 1).contains(end - 1)
                && IntStream.range(1, parts.size()).allMatch(part -> continues(parts.get(part - 1), parts.get(part)))
                && Smaps.haveSameFlags(pid, start, end);
    }

    private static boolean continues(MapsEntry low, MapsEntry high) {
        return low.end() == high.start()
                && low.protection() == high.protection()
                && low.device() == high.device()
                && low.inode() == high.inode()
                && low.path().equals(high.path())
                && (!low.isFile() || low.offset() + low.length() == high.offset());
    }

    /** Tracks what is new, so that mappings which {@link #untrack} has split are whole again. */
    public void closeSeams() {
        if (tracking != null) {
            tracking.mappings.closeSeams();
        }
    }

    void closeOldSeams() {
        if (tracking != null) {
            tracking.mappings.closeOldSeams();
        }
    }

    void unprotect(RangeSet pages) {
        for (int range = 0; tracking != null && range < pages.rangeCount(); range++) {
            tracking.faults.unprotect(pages.start(range), pages.end(range));
        }
    }

    /** Pages of a private file mapping that were dropped keep a mark that looks like a swapped page. */
    RangeSet doubtfulPages(RangeSet fileMappings) {
        return tracking == null ? RangeSet.EMPTY : memory.pageMap().scan(fileMappings, PageMap.SWAPPED, 0);
    }

    @Override
    public void close() {
        if (tracking != null) {
            tracking.faults.close();
            tracking = null;
        }
    }
}

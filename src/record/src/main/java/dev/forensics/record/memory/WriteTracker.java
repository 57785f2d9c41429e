package dev.forensics.record.memory;

import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.PageMap;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.arena.AgentMemory;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Tells which pages a process has written, through userfaultfd's asynchronous write protection and PAGEMAP_SCAN.
 *
 * <p>It needs no word from the events. A mapping that is new, replaced or moved is not registered, so all its pages count
 * as written, and it is registered then. Only pages that exist are protected, so a reservation costs nothing. Without a
 * userfaultfd every page counts as written, every time.
 */
public final class WriteTracker implements AutoCloseable {
    private static final long UFFDIO_API = 0xc018aa3fL;
    private static final long UFFDIO_REGISTER = 0xc020aa00L;
    private static final long API_VERSION = 0xaa;
    private static final long FEATURE_ASYNCHRONOUS_PROTECTION = 1 << 15;
    private static final long MODE_WRITE_PROTECT = 2;
    private static final int NOT_PRIVATE = PageMap.FILE | PageMap.ZERO_PAGE;
    /** Without PAGEMAP_SCAN each page of a mapping takes time, so larger ones are first looked up in smaps. */
    private static final long LARGE_MAPPING_BYTES = 1L << 30;

    private static final long BULK_BYTES = 4 << 20;

    private final int pid;
    private final ProcessMemory memory;
    private @Nullable Descriptor faults;
    private RangeSet untrackable = RangeSet.EMPTY;

    public WriteTracker(int pid, ProcessMemory memory) {
        this.pid = pid;
        this.memory = memory;
    }

    /** Takes over a userfaultfd that the process has opened. */
    public void use(Descriptor userfaultfd) {
        NativeBuffer request = NativeBuffer.arguments(24);
        request.bytes().putLong(0, API_VERSION).putLong(8, FEATURE_ASYNCHRONOUS_PROTECTION);
        if (faults == null && Kernel.call(Call.IOCTL, userfaultfd.number(), UFFDIO_API, request.address()) == 0) {
            faults = userfaultfd;
        } else {
            userfaultfd.close();
        }
    }

    public boolean isExact() {
        return faults != null;
    }

    /** The pages that exist and are neither a file's nor shared. */
    private RangeSet privatePages() {
        if (PageMap.canScan()) {
            return memory.pageMap().privatePages(AgentMemory.PROGRAM_ADDRESSES);
        }
        List<MapsEntry> maps = memory.maps();
        RangeSet empty = maps.stream().anyMatch(entry -> entry.length() > LARGE_MAPPING_BYTES)
                ? Smaps.mappingsWithoutPrivatePages(pid)
                : RangeSet.EMPTY;
        RangeSet.Builder mapped = new RangeSet.Builder();
        maps.stream()
                .filter(entry -> !entry.shared() && !entry.isKernelData())
                .forEach(entry -> mapped.add(entry.start(), entry.end()));
        return memory.pageMap()
                .privatePages(mapped.build()
                        .intersection(AgentMemory.PROGRAM_ADDRESSES)
                        .minus(empty));
    }

    /** The private pages written since the last call. The process may be running. */
    public RangeSet collect() {
        return faults == null ? privatePages() : collect(faults, AgentMemory.PROGRAM_ADDRESSES, NOT_PRIVATE);
    }

    /** The pages of shared mappings that this process has written since the last call. */
    public RangeSet collectShared(RangeSet mappings) {
        return faults == null || mappings.isEmpty() ? mappings : collect(faults, mappings, PageMap.ZERO_PAGE);
    }

    /** The private pages of a process at rest, and those written since the last collection. */
    public PageMap.Survey survey(List<MapsEntry> maps) {
        if (faults == null) {
            RangeSet all = privatePages();
            return new PageMap.Survey(all, all);
        }
        RangeSet unregistered = registerNew(faults, AgentMemory.PROGRAM_ADDRESSES, NOT_PRIVATE);
        // Asking whether a page is a file's costs the kernel a cache miss for each, so the bulk is spared the question.
        RangeSet.Builder builder = new RangeSet.Builder();
        maps.stream()
                .filter(entry -> entry.length() >= BULK_BYTES && !entry.isFile() && !entry.shared())
                .forEach(entry -> builder.add(entry.start(), entry.end()));
        RangeSet bulk = builder.build();
        return new PageMap.Survey(unregistered, unregistered)
                .union(memory.pageMap().survey(bulk, PageMap.ZERO_PAGE))
                .union(memory.pageMap().survey(AgentMemory.PROGRAM_ADDRESSES.minus(bulk), NOT_PRIVATE));
    }

    private RangeSet collect(Descriptor tracker, RangeSet where, int excluded) {
        RangeSet unregistered = registerNew(tracker, where, excluded);
        return unregistered.union(memory.pageMap().scan(where, PageMap.WRITTEN, excluded, true));
    }

    /** Returns the pages of the mappings that were not tracked. */
    private RangeSet registerNew(Descriptor tracker, RangeSet where, int excluded) {
        RangeSet unregistered = memory.pageMap().scan(where, 0, excluded | PageMap.TRACKED, false);
        if (!unregistered.minus(untrackable).isEmpty()) {
            for (MapsEntry entry : memory.maps()) {
                if (!unregistered.within(entry.start(), entry.end()).isEmpty() && !register(tracker, entry)) {
                    untrackable = entry.isVdso() ? RangeSet.of(entry.start(), entry.end()) : untrackable;
                }
            }
            // A moved mapping may keep stale protection marks, so whatever it holds by now counts too.
            unregistered = unregistered.union(memory.pageMap().scan(unregistered, 0, excluded, true));
        }
        return unregistered;
    }

    /** Whole mappings only: splitting one would make the program's own mremap fail. */
    private static boolean register(Descriptor tracker, MapsEntry entry) {
        NativeBuffer request = NativeBuffer.arguments(32);
        request.bytes().putLong(0, entry.start()).putLong(8, entry.length()).putLong(16, MODE_WRITE_PROTECT);
        return Kernel.call(Call.IOCTL, tracker.number(), UFFDIO_REGISTER, request.address()) == 0;
    }

    /** Pages of a private file mapping that were dropped keep a mark that looks like a swapped page. */
    public RangeSet doubtfulPages(RangeSet fileMappings) {
        return faults == null ? RangeSet.EMPTY : memory.pageMap().scan(fileMappings, PageMap.SWAPPED, 0, false);
    }

    @Override
    public void close() {
        if (faults != null) {
            faults.close();
            faults = null;
        }
    }
}

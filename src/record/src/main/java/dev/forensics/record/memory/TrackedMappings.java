package dev.forensics.record.memory;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.PageMap;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.arena.AgentMemory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Which mappings are registered with a process's userfaultfd. Registration keeps a mapping from merging with a new
 * neighbour, so the agent is told where that could happen, and asks for the edge to be given up (see merging.c).
 */
final class TrackedMappings {
    private static final long LIST = Abi.DATA_START + Abi.AGENT_DATA_AT_TRACKED;
    /** Each adds up to two mappings, of the 65,530 that a process may have by default. */
    private static final int MOST_EDGES = 256;
    /** Mappings that come and go in one place cost a request each time that its seams have closed. */
    private static final long SEAM_LIFETIME_NS = 1_000_000_000;

    private final ProcessMemory memory;
    private final Userfaultfd faults;
    /** At least the registered mappings that can merge. */
    private RangeSet listed = RangeSet.EMPTY;
    /** Given up, and to be registered again even if they have no pages, since the rest of their mapping is. */
    private RangeSet edges = RangeSet.EMPTY;

    private long edgesSinceNs;
    private long listCheckedNs = System.nanoTime();
    private RangeSet untrackable = RangeSet.EMPTY;

    TrackedMappings(ProcessMemory memory, Userfaultfd faults) {
        this.memory = memory;
        this.faults = faults;
    }

    /** Splitting a mapping of another kind could show, as in the attach count of a System V segment, or be for good. */
    private static boolean canMerge(MapsEntry entry) {
        return !entry.isFile() && !entry.isStack() && !entry.isVdso() && !entry.isKernelData();
    }

    private static RangeSet mergeable(List<MapsEntry> entries) {
        RangeSet.Builder ranges = new RangeSet.Builder();
        entries.stream().filter(TrackedMappings::canMerge).forEach(entry -> ranges.add(entry.start(), entry.end()));
        return ranges.build();
    }

    private static List<MapsEntry> overlapping(List<MapsEntry> entries, RangeSet ranges) {
        return entries.stream()
                .filter(entry -> !ranges.within(entry.start(), entry.end()).isEmpty())
                .toList();
    }

    /** Registers whole mappings that have pages outside the {@code excluded} categories. Returns those pages. */
    RangeSet registerNew(RangeSet where, int excluded) {
        RangeSet unregistered = memory.pageMap().scan(where, 0, excluded | PageMap.TRACKED);
        RangeSet wanted = unregistered.minus(untrackable).union(edges);
        if (!wanted.isEmpty()) {
            memory.writeInt(LIST + Abi.TRACKED_RANGES_AT_IS_GROWING, 1);
            try {
                // A mapping that is being made may count on an edge. What is left out now counts as written.
                if (memory.readInt(LIST + Abi.TRACKED_RANGES_AT_MAPPING_CALLS) == 0) {
                    registerAll(wanted, unregistered);
                }
            } finally {
                memory.writeInt(LIST + Abi.TRACKED_RANGES_AT_IS_GROWING, 0);
            }
        }
        return unregistered;
    }

    /** {@code seenPages} are where to look first for a mapping's pages, though it may have been replaced since. */
    private void registerAll(RangeSet wanted, RangeSet seenPages) {
        edges = RangeSet.EMPTY;
        List<MapsEntry> entries = overlapping(memory.maps(), wanted);
        // First, so that a mapping which is made meanwhile either merges or is noticed.
        publish(listed.union(mergeable(entries)));
        List<MapsEntry> empty = new ArrayList<>();
        for (MapsEntry entry : entries) {
            // One that is tracked already may have grown over an edge, and none of its pages has been seen.
            if (!canMerge(entry)
                    || hasPage(seenPages.within(entry.start(), entry.end()).first(Kernel.PAGE_BYTES))
                    || hasPage(RangeSet.of(entry.start(), entry.end()))) {
                register(entry);
            } else {
                empty.add(entry);
            }
        }
        empty.forEach(this::joinToNeighbour);
    }

    private boolean hasPage(RangeSet where) {
        return !memory.pageMap().privatePages(where).isEmpty();
    }

    /**
     * The parts of a mapping that is split before its first page never merge again. So one without pages stays registered
     * only if that has made it part of its neighbour, as it does with an edge.
     */
    private void joinToNeighbour(MapsEntry entry) {
        register(entry);
        if (memory.mapsOverlapping(entry.start(), entry.end()).stream()
                .allMatch(now -> now.length() == entry.length())) {
            faults.unregister(entry.start(), entry.end());
            publish(listed.minus(RangeSet.of(entry.start(), entry.end())));
        }
    }

    private void register(MapsEntry entry) {
        if (faults.register(entry.start(), entry.end())) {
            // A moved mapping may have kept stale marks.
            faults.unprotect(entry.start(), entry.end());
        } else if (entry.isVdso()) {
            untrackable = RangeSet.of(entry.start(), entry.end());
        }
    }

    /** Forgets what is gone and learns what has grown. */
    void refresh(List<MapsEntry> maps) {
        publish(mergeable(overlapping(maps, listed)));
    }

    /** Gives up a range, and the edges of its neighbours. The bounds are the program's, and so may be anything. */
    void untrack(long start, long end) {
        if (edges.rangeCount() >= MOST_EDGES) {
            registerAll(edges, RangeSet.EMPTY);
        }
        edgesSinceNs = edges.isEmpty() ? System.nanoTime() : edgesSinceNs;
        RangeSet around = AgentMemory.PROGRAM_ADDRESSES.within(start - edgeBytes(start), end + edgeBytes(end));
        for (int range = 0; range < around.rangeCount(); range++) {
            for (MapsEntry entry : memory.mapsOverlapping(around.start(range), around.end(range))) {
                if (canMerge(entry)) {
                    MapsEntry part = entry.within(around.start(range), around.end(range));
                    faults.unregister(part.start(), part.end());
                } else if (entry.start() < end && entry.end() > start) {
                    faults.unregister(entry.start(), entry.end());
                }
            }
        }
        edges = edges.union(listed.intersection(around));
        publish(listed.minus(around));
    }

    void noteGrowth(long start, long end) {
        publish(listed.union(AgentMemory.PROGRAM_ADDRESSES.within(start, end)));
    }

    /** Registers the anonymous mappings that are new or have been split. */
    void closeSeams() {
        registerNew(mergeable(memory.maps()), PageMap.ZERO_PAGE);
    }

    void closeOldSeams() {
        if (!edges.isEmpty() && System.nanoTime() - edgesSinceNs > SEAM_LIFETIME_NS) {
            closeSeams();
        }
        // The agent empties its list when it finds the recorder away.
        if (!listed.isEmpty() && System.nanoTime() - listCheckedNs > SEAM_LIFETIME_NS) {
            listCheckedNs = System.nanoTime();
            if (memory.readInt(LIST + Abi.TRACKED_RANGES_AT_COUNT) == 0) {
                publish(listed);
            }
        }
    }

    /** A seam must not cut through a huge page. */
    private static long edgeBytes(long border) {
        return border % HugePages.BYTES == 0 ? HugePages.BYTES : Kernel.PAGE_BYTES;
    }

    /** For a list that an earlier recorder, or the process's parent, has left. */
    static void publishNone(ProcessMemory memory) {
        memory.writeInt(LIST + Abi.TRACKED_RANGES_AT_COUNT, 0);
    }

    /** If there are too many ranges, the last one stands for all the rest. */
    private void publish(RangeSet ranges) {
        listed = ranges;
        long[] bounds = ranges.toArray();
        int count = Math.min(bounds.length, Abi.MAX_TRACKED_BOUNDS);
        ByteBuffer list = ProcessMemory.littleEndian(Abi.TRACKED_RANGES_AT_BOUNDS + count * Long.BYTES);
        list.putInt(Abi.TRACKED_RANGES_AT_COUNT, count).position(Abi.TRACKED_RANGES_AT_BOUNDS);
        for (int bound = 0; bound < count; bound++) {
            list.putLong(bounds[bound == count - 1 ? bounds.length - 1 : bound]);
        }
        memory.write(LIST, list.array());
    }
}

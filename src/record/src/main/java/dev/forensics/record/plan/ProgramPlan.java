package dev.forensics.record.plan;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.FileStatus;
import dev.forensics.record.arena.GroupSlot;
import dev.forensics.record.arena.KnownMappings;
import dev.forensics.record.code.MappedCode;
import dev.forensics.x86.code.CallRoute;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What one program has mapped, and which of its calls were worth rewriting. Each part names the state of its file, so a
 * file that has changed only finds no plan. A process gets a private copy of its part, which no other can change.
 */
public final class ProgramPlan {
    /** Each costs every run a few writes, and up to a page of its own. */
    static final int MOST_ROUTES = 64;
    /** In a segment, this run also reports calls that are only fairly frequent, for the sake of those to come. */
    private static final int STUDIED_RUN = 4;
    /** A rewrite whose route is known costs about as much as this many traps. */
    private static final int TRAPS_IN_STUDIED_RUN = 6;

    private static final long TRAPS_BEFORE_REWRITE =
            Abi.DATA_START + Abi.AGENT_DATA_AT_SETTINGS + Abi.SETTINGS_AT_REWRITE_AFTER_TRAPS;

    private final Map<ByteBuffer, KnownMappings.Entry> mappings = new LinkedHashMap<>();
    private final Map<Site, CallRoute> routes = new LinkedHashMap<>();
    private int watchedGeneration;
    private int runs;

    private record Site(FileStatus file, long offset) {}

    /** For a mapping whose code needs no change. */
    public void learn(KnownMappings.Entry mapping, int generation) {
        enter(generation);
        if (mappings.size() < Abi.MAX_KNOWN_MAPPINGS) {
            mappings.put(mapping.key(), mapping);
        }
    }

    /** A full plan starts over, since most of it may be of files that have been replaced. */
    public void learn(MappedCode code, CallRoute route) {
        if (routes.size() == MOST_ROUTES) {
            routes.clear();
        }
        Site site = new Site(code.file().status(), route.site());
        boolean isFirstOfFile = routesIn(code).isEmpty();
        routes.put(site, route);
        if (isFirstOfFile) {
            // The recorder must hear of that mapping from now on.
            mappings.clear();
        }
    }

    /** In the order in which they were made, since each may have taken padding that a later one went around. */
    public List<CallRoute> routesIn(MappedCode code) {
        List<CallRoute> found = new ArrayList<>();
        FileStatus file = code.file().status();
        routes.forEach((site, route) -> {
            if (site.file.inode() == file.inode() && site.file.equals(file) && code.containsOffset(site.offset)) {
                found.add(route);
            }
        });
        return code.mapping().isWritable() ? List.of() : found;
    }

    /** By the inode alone, which is enough to decide where trampolines will be wanted. */
    public boolean mayHaveRoutesIn(MapsEntry mapping) {
        return mapping.isExecutable()
                && routes.keySet().stream().anyMatch(site -> site.file.inode() == mapping.inode());
    }

    /** For a new run, whose group has just started afresh in the newest segment. */
    public void handOver(ProcessMemory memory, GroupSlot group, int generation) {
        enter(generation);
        if (!mappings.isEmpty()) {
            new KnownMappings(memory).replace(mappings.values(), group, generation);
        }
        if (++runs == STUDIED_RUN && memory.readInt(TRAPS_BEFORE_REWRITE) > TRAPS_IN_STUDIED_RUN) {
            memory.writeInt(TRAPS_BEFORE_REWRITE, TRAPS_IN_STUDIED_RUN);
        }
    }

    /** In a new generation of watched files, one of these may have become shared memory. */
    private void enter(int generation) {
        if (generation != watchedGeneration) {
            watchedGeneration = generation;
            mappings.clear();
        }
    }

    /** A mapping's event names a copy that only its own segment is sure to keep. */
    void beginSegment() {
        mappings.clear();
        runs = 0;
    }
}

package dev.forensics.replay;

import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The segments that one thread replays. It starts each group from its first checkpoint in them, and verifies the first
 * one after them, so the shares together check all that a single replay would.
 */
record ReplayPart(int firstSegment, int endSegment) {
    /** Fewer events than this are replayed sooner than a thread of their own gets going. */
    private static final long LEAST_EVENT_BYTES = 16 << 20;

    /** Each share holds its own copy of the processes, so there are only as many as fit into half the free memory. */
    static List<ReplayPart> divide(IncidentStreams recording, int mostShares, boolean mustPayOff) {
        SortedMap<Integer, Long> eventBytes = new TreeMap<>();
        recording.streams().values().stream()
                .flatMap(List::stream)
                .forEach(chunk -> eventBytes.merge(chunk.segment(), (long) chunk.length(), Long::sum));
        long left = eventBytes.values().stream().mapToLong(Long::longValue).sum();
        long least = mustPayOff ? Math.max(left / (2L * mostShares), LEAST_EVENT_BYTES) : 0;
        long room = ProcFiles.availableMemoryBytes() / 2;
        List<ReplayPart> shares = new ArrayList<>();
        int first = Integer.MIN_VALUE;
        long taken = 0;
        for (Map.Entry<Integer, Long> segment : eventBytes.entrySet()) {
            int sharesLeft = mostShares - shares.size();
            boolean isFull = taken + segment.getValue() / 2 > (taken + left) / sharesLeft;
            if (sharesLeft > 1 && isFull && taken > 0 && Math.min(taken, left) >= least) {
                long restored = memoryBytes(recording, segment.getKey());
                if (restored < room / 2 && (!mustPayOff || restored < 4 * left)) {
                    shares.add(new ReplayPart(first, segment.getKey()));
                    room -= restored;
                    first = segment.getKey();
                    taken = 0;
                }
            }
            taken += segment.getValue();
            left -= segment.getValue();
        }
        shares.add(new ReplayPart(first, Integer.MAX_VALUE));
        return shares;
    }

    /** Of the largest group, since a share plays one at a time. */
    private static long memoryBytes(IncidentStreams recording, int segment) {
        return recording.streams().values().stream()
                .flatMap(chunks -> chunks.stream()
                        .filter(chunk -> chunk.kind() == ChunkKind.CHECKPOINT && chunk.segment() == segment)
                        .limit(1))
                .map(recording::checkpoint)
                .mapToLong(checkpoint -> checkpoint.processes().stream()
                                .mapToLong(process -> process.storedPages().byteCount())
                                .sum()
                        + checkpoint.sharedObjects().stream()
                                .mapToLong(object -> object.storedPages().byteCount())
                                .sum())
                .max()
                .orElse(0);
    }

    boolean startsAfter(ChunkRef checkpoint) {
        return checkpoint.segment() < firstSegment;
    }

    boolean endsBy(ChunkRef checkpoint) {
        return checkpoint.segment() >= endSegment;
    }
}

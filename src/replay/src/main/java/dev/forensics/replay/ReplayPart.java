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
import java.util.function.IntToLongFunction;

/**
 * The segments that one thread replays. It starts each group from its first checkpoint in them, and verifies the first
 * one after them, so the parts together check all that a single replay would.
 */
record ReplayPart(int firstSegment, int endSegment) {
    /** Fewer events than this are replayed sooner than a thread of their own gets going. */
    private static final long LEAST_EVENT_BYTES = 16 << 20;

    /** Each part holds its own copy of the processes, so there are only as many as fit into half the free memory. */
    static List<ReplayPart> divide(IncidentStreams recording, int mostParts, boolean mustPayOff) {
        SortedMap<Integer, Long> eventBytes = new TreeMap<>();
        recording.streams().values().stream()
                .flatMap(List::stream)
                .forEach(chunk -> eventBytes.merge(chunk.segment(), (long) chunk.length(), Long::sum));
        return divide(
                eventBytes,
                segment -> memoryBytes(recording, segment),
                ProcFiles.availableMemoryBytes() / 2,
                mostParts,
                mustPayOff);
    }

    /** {@code eventBytes} and {@code memoryBytes} are by segment, and all parts but the first must fit into {@code freeBytes}. */
    static List<ReplayPart> divide(
            SortedMap<Integer, Long> eventBytes,
            IntToLongFunction memoryBytes,
            long freeBytes,
            int mostParts,
            boolean mustPayOff) {
        long left = eventBytes.values().stream().mapToLong(Long::longValue).sum();
        long least = mustPayOff ? Math.max(left / (2L * mostParts), LEAST_EVENT_BYTES) : 0;
        long room = freeBytes;
        List<ReplayPart> parts = new ArrayList<>();
        int first = Integer.MIN_VALUE;
        long taken = 0;
        for (Map.Entry<Integer, Long> segment : eventBytes.entrySet()) {
            int partsLeft = mostParts - parts.size();
            boolean isFull = taken + segment.getValue() / 2 > (taken + left) / partsLeft;
            if (partsLeft > 1 && isFull && taken > 0 && Math.min(taken, left) >= least) {
                long restored = memoryBytes.applyAsLong(segment.getKey());
                if (restored < room / 2 && (!mustPayOff || restored < 4 * left)) {
                    parts.add(new ReplayPart(first, segment.getKey()));
                    room -= restored;
                    first = segment.getKey();
                    taken = 0;
                }
            }
            taken += segment.getValue();
            left -= segment.getValue();
        }
        parts.add(new ReplayPart(first, Integer.MAX_VALUE));
        return parts;
    }

    /** Of the largest group, since a part plays one at a time. */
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

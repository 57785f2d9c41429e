package dev.forensics.replay.trim;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The intervals that stay: those that were asked for, and those without which they would not replay. */
final class TrimPlan {
    private final Intervals intervals;
    private final Map<Long, KeptRun> runs = new TreeMap<>();
    private final Queue<GroupInterval> unchecked = new ArrayDeque<>();

    TrimPlan(Intervals intervals, List<GroupInterval> wanted) {
        this.intervals = intervals;
        wanted.forEach(this::keep);
        while (!unchecked.isEmpty()) {
            GroupInterval interval = unchecked.remove();
            if (interval.parent != null) {
                keep(interval.parent);
            }
            // Replay follows a fork into the child's stream, which must then begin with the birth.
            interval.children.stream()
                    .filter(birth -> runs.containsKey(birth.stream))
                    .forEach(this::keep);
            GroupInterval first = intervals.ofStream(interval.stream).get(0);
            if (first.parent != null && has(first.parent)) {
                keep(first);
            }
        }
    }

    /**
     * The candidates that cover the time after {@code sinceNs}, and what the others did meanwhile.
     *
     * <p>Groups enter a segment one after another, so each interval overlaps an older one of some other group. The cut
     * therefore goes no further back than the start of a segment, which is where a ring evicts too.
     *
     * @param indispensable stays even if it is older, as the last checkpoint before a long gap
     */
    static List<GroupInterval> since(
            List<GroupInterval> candidates, long sinceNs, @Nullable GroupInterval indispensable) {
        List<GroupInterval> needed = Stream.concat(
                        candidates.stream().filter(interval -> interval.endNs > sinceNs),
                        Stream.ofNullable(indispensable))
                .toList();
        int firstSegment =
                needed.stream().mapToInt(interval -> interval.segment).min().orElse(0);
        Set<GroupInterval> kept = new HashSet<>(needed);
        for (boolean hasGrown = true; hasGrown; ) {
            long startNs =
                    kept.stream().mapToLong(interval -> interval.startNs).min().orElse(Long.MIN_VALUE);
            hasGrown = kept.addAll(candidates.stream()
                    .filter(interval -> interval.segment >= firstSegment && interval.endNs > startNs)
                    .toList());
        }
        return candidates.stream().filter(kept::contains).toList();
    }

    /** A stream cannot have holes, so those between it and the stream's others stay too. */
    private void keep(GroupInterval interval) {
        KeptRun before = runs.get(interval.stream);
        KeptRun after = before == null
                ? new KeptRun(intervals.ofStream(interval.stream), interval.number, interval.number)
                : before.including(interval);
        if (before == null || !before.has(interval)) {
            runs.put(interval.stream, after);
            after.intervals().stream()
                    .filter(each -> before == null || !before.has(each))
                    .forEach(unchecked::add);
        }
    }

    boolean has(GroupInterval interval) {
        KeptRun run = runs.get(interval.stream);
        return run != null && run.has(interval);
    }

    Collection<KeptRun> runs() {
        return runs.values();
    }

    @Nullable
    KeptRun runOf(long stream) {
        return runs.get(stream);
    }
}

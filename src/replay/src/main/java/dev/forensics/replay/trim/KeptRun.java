package dev.forensics.replay.trim;

import dev.forensics.trace.frame.ChunkRef;
import java.util.List;
import java.util.stream.Stream;

/** The part of one stream that stays: the intervals from {@code first} to {@code last} of {@code all}. */
record KeptRun(List<GroupInterval> all, int first, int last) {
    KeptRun including(GroupInterval interval) {
        return new KeptRun(all, Math.min(first, interval.number), Math.max(last, interval.number));
    }

    boolean has(GroupInterval interval) {
        return interval.number >= first && interval.number <= last;
    }

    long stream() {
        return all.get(first).stream;
    }

    List<GroupInterval> intervals() {
        return all.subList(first, last + 1);
    }

    /** Those whose start stays. The checkpoint after the last is among them if a replay can be checked against it. */
    List<GroupInterval> begun() {
        return all.subList(first, last + (isCutShort() && all.get(last + 1).verifiesPrevious ? 2 : 1));
    }

    Stream<ChunkRef> checkpoints() {
        return begun().stream().flatMap(interval -> Stream.ofNullable(interval.checkpoint));
    }

    boolean isCutShort() {
        return last + 1 < all.size();
    }

    long startNs() {
        return all.get(first).startNs;
    }

    long endNs() {
        return all.get(last).endNs;
    }

    /** What the stream has before this time is dropped. */
    long cutBeforeNs() {
        return first == 0 ? Long.MIN_VALUE : startNs();
    }

    long cutAfterNs() {
        return isCutShort() ? endNs() : Long.MAX_VALUE;
    }
}

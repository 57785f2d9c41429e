package dev.forensics.daemon.service;

import dev.forensics.record.api.ModeStatus;
import dev.forensics.record.api.RecorderStatus;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Adds up the counters of a service's recorders, of which a reload starts a new one. */
final class CounterTotals {
    private CounterTotals() {}

    /** Everything but the counters is that of {@code now}. */
    static RecorderStatus add(RecorderStatus before, RecorderStatus now) {
        List<Long> waits = IntStream.range(
                        0, Math.max(before.tokenWaits().size(), now.tokenWaits().size()))
                .mapToObj(bucket -> at(before.tokenWaits(), bucket) + at(now.tokenWaits(), bucket))
                .toList();
        return new RecorderStatus(
                now.pids(),
                now.inGap(),
                before.events() + now.events(),
                before.trappedCalls() + now.trappedCalls(),
                before.eventBytes() + now.eventBytes(),
                before.checkpoints() + now.checkpoints(),
                before.gaps() + now.gaps(),
                add(before.unknownCalls(), now.unknownCalls()),
                waits,
                before.tokenWaitNs() + now.tokenWaitNs(),
                now.pids().isEmpty() ? 0 : now.windowNs(),
                add(before.modes(), now.modes()),
                now.ring(),
                now.problem());
    }

    private static ModeStatus add(ModeStatus before, ModeStatus now) {
        return new ModeStatus(
                now.exactGroups(),
                now.observedGroups(),
                now.exactShare(),
                now.slowdown(),
                now.serialShare(),
                before.exactNs() + now.exactNs(),
                before.observedNs() + now.observedNs(),
                before.delayNs() + now.delayNs(),
                before.observedEvents() + now.observedEvents(),
                before.lostEvents() + now.lostEvents(),
                before.parallelRuns() + now.parallelRuns(),
                add(before.switches(), now.switches()));
    }

    private static <K extends Comparable<K>> Map<K, Long> add(Map<K, Long> before, Map<K, Long> now) {
        Map<K, Long> sums = new TreeMap<>(before);
        now.forEach((key, count) -> sums.merge(key, count, Long::sum));
        return sums;
    }

    private static long at(List<Long> buckets, int index) {
        return index < buckets.size() ? buckets.get(index) : 0;
    }
}

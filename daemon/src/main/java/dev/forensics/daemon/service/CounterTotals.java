package dev.forensics.daemon.service;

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
        Map<String, Long> unknownCalls = new TreeMap<>(before.unknownCalls());
        now.unknownCalls().forEach((call, count) -> unknownCalls.merge(call, count, Long::sum));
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
                unknownCalls,
                waits,
                before.tokenWaitNs() + now.tokenWaitNs(),
                now.pids().isEmpty() ? 0 : now.windowNs(),
                now.modes(),
                now.ring(),
                now.problem());
    }

    private static long at(List<Long> buckets, int index) {
        return index < buckets.size() ? buckets.get(index) : 0;
    }
}

package dev.forensics.record;

import dev.forensics.agent.Abi;
import dev.forensics.record.api.ModeStatus;
import dev.forensics.record.api.RecorderStatus;
import dev.forensics.record.checkpoint.SegmentSchedule;
import dev.forensics.record.group.RecordedService;
import dev.forensics.trace.manifest.Manifest.Gap;
import dev.forensics.trace.ring.RingUsage;
import dev.forensics.trace.syscall.SyscallTable;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Sums up a service for {@code status} and the metrics. */
final class StatusReader {
    private StatusReader() {}

    static RecorderStatus read(RecordedService service, SegmentSchedule schedule) {
        long nowNs = System.nanoTime();
        Map<String, Long> unknownCalls = new TreeMap<>();
        for (int number = 0; number < Abi.COUNTED_CALLS; number++) {
            if (service.arena.unknownCalls(number) != 0) {
                unknownCalls.put(SyscallTable.name(number), service.arena.unknownCalls(number));
            }
        }
        Optional<Gap> gap = service.groups.values().stream()
                .filter(group -> !group.members.isEmpty())
                .flatMap(group -> group.life.gap().stream())
                .findFirst();
        RingUsage ring = service.journal.writer().usage();
        String problem = Optional.ofNullable(schedule.problem(nowNs))
                .or(() -> gap.map(open -> "in a gap: " + open.cause()))
                .orElse(ring.shortfall());
        ModeStatus modes = service.ledger.status(service.groups.values());
        return new RecorderStatus(
                service.processes.values().stream().map(process -> process.pid).toList(),
                gap.isPresent(),
                service.counters.eventsOfEnded
                        + modes.observedEvents()
                        + modes.lostEvents()
                        + service.processes.values().stream()
                                .mapToLong(process -> process.slot.events() - process.eventsAtStart)
                                .sum(),
                service.counters.trappedCallsOfEnded
                        + service.processes.values().stream()
                                .mapToLong(process -> process.slot.trappedCalls())
                                .sum(),
                service.counters.eventBytes,
                service.counters.checkpoints,
                service.counters.gaps,
                unknownCalls,
                service.arena.tokenWaits(),
                service.arena.tokenWaitNs(),
                service.counters.checkpoints == 0 || ring.firstSegmentStartNs() == 0
                        ? 0
                        : nowNs - ring.firstSegmentStartNs(),
                modes,
                ring,
                problem);
    }
}

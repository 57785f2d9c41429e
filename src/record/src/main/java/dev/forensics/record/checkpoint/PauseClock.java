package dev.forensics.record.checkpoint;

import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * How long a pause may go on. It ends well before any thread would force the gate. Time counts only from when somebody
 * waits, so an idle service can have a long one.
 */
public final class PauseClock {
    private static final long LONGEST_MARGIN_NS = 30_000_000;
    private static final long LONGEST_GATHERING_NS = 2_000_000_000L;
    private static final long LONGEST_PATIENT_GATHERING_NS = 20_000_000_000L;
    /** A crashed process does not wait for ever either. */
    private static final long LONGEST_FINAL_PAUSE_NS = 1_000_000_000;

    private static final long POLL_NS = 200_000;
    /** More than any machine reads from another process. */
    private static final long MOST_BYTES_PER_NS = 4;

    private final RecordedService service;
    private final RecordedGroup group;
    private final long startNs = System.nanoTime();
    private final long marginNs;
    private final long limitNs;
    private long unawaitedUntilNs = startNs;
    private boolean isAwaited;

    public PauseClock(RecordedService service, RecordedGroup group) {
        this.service = service;
        this.group = group;
        long deadlineNs = group.members.stream()
                .mapToLong(member -> member.agent.deadlineNs())
                .filter(ns -> ns > 0)
                .findFirst()
                .orElse(0);
        marginNs = Math.min(deadlineNs / 4, LONGEST_MARGIN_NS);
        limitNs = deadlineNs - marginNs;
    }

    private static boolean isAsking(RecordedProcess process) {
        return process.slot.postedTicket() != 0 && process.parkedRequest == null;
    }

    /** The service's other groups wait too, for their answers. */
    private long leftNs() {
        if (service.options.waitsForRecorder()) {
            return Long.MAX_VALUE;
        }
        long nowNs = System.nanoTime();
        if (!isAwaited) {
            isAwaited = group.slot.hasWaiters();
            if (!isAwaited && service.processes.values().stream().noneMatch(PauseClock::isAsking)) {
                unawaitedUntilNs = nowNs;
                return group.members.stream().anyMatch(RecordedProcess::awaitsFinalCheckpoint)
                                && nowNs - startNs > Math.max(limitNs, LONGEST_FINAL_PAUSE_NS)
                        ? 0
                        : Long.MAX_VALUE;
            }
        }
        return limitNs - (nowNs - unawaitedUntilNs);
    }

    boolean isUp() {
        return leftNs() <= 0;
    }

    /** Some time must be left for the threads that have stopped. */
    public boolean isGatheringOver() {
        return leftNs() <= marginNs / 2 || isGatheringHopeless();
    }

    boolean isGatheringHopeless() {
        return System.nanoTime() - startNs
                > (service.options.waitsForRecorder() ? LONGEST_PATIENT_GATHERING_NS : LONGEST_GATHERING_NS);
    }

    boolean mightRead(long bytes) {
        return bytes / MOST_BYTES_PER_NS < leftNs();
    }

    /** False if the time is up first. A patient recorder goes straight on, and blocks where it must. */
    boolean await(BooleanSupplier condition) {
        while (!isUp()) {
            if (service.options.waitsForRecorder() || condition.getAsBoolean()) {
                return true;
            }
            if (isGatheringHopeless()) {
                return false;
            }
            LockSupport.parkNanos(POLL_NS);
        }
        return false;
    }
}

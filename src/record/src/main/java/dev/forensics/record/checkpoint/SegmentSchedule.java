package dev.forensics.record.checkpoint;

import dev.forensics.linux.log.Log;
import dev.forensics.record.api.GapCause;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.memory.SharedObject;
import dev.forensics.trace.manifest.Note;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/** When segments begin and are evicted, and when the whole service's recording is suspended. */
public final class SegmentSchedule {
    private static final Logger LOG = Log.of(SegmentSchedule.class);
    private static final long SECOND_NS = 1_000_000_000;
    private static final long SHORTEST_SEGMENT_NS = SECOND_NS / 10;
    private static final long LONGEST_STORAGE_RETRY_NS = 60 * SECOND_NS;
    /** An idle Redis has a third of this. */
    private static final long QUIET_BYTES_PER_SECOND = 16 << 10;

    private final RecordedService service;
    private long lastSecondNs = System.nanoTime();
    private long eventBytesAtLastSecond;
    private long eventBytesAtSegmentStart;
    private long blurredBytesAtSegmentStart;
    private boolean isQuiet;
    private int evictedBefore = -1;
    private int storageFailures;
    private int segmentOfLastFailure;
    private boolean isStorageDown;
    private @Nullable String problem;

    public SegmentSchedule(RecordedService service) {
        this.service = service;
    }

    /** Why the recording is suspended. */
    @Nullable
    public String problem(long nowNs) {
        return isStorageDown || nowNs - service.suspendedUntilNs < 0 ? problem : null;
    }

    /** Whether the last second had so few events that the recorder may look less often. */
    public boolean isQuiet() {
        return isQuiet;
    }

    private boolean hasFewEvents(long bytesBefore, long elapsedNs) {
        return service.options.quietCheckpointInterval().isPresent()
                && service.counters.eventBytes - bytesBefore < elapsedNs / SECOND_NS * QUIET_BYTES_PER_SECOND;
    }

    private long intervalNs(long ageNs) {
        long affordableNs = BlurBudget.OF_THIS_MACHINE.segmentNs(
                service.counters.blurredBytes - blurredBytesAtSegmentStart,
                service.options.checkpointInterval(),
                service.options.window().orElse(ChronoUnit.DAYS.getDuration()));
        return hasFewEvents(eventBytesAtSegmentStart, ageNs)
                ? Math.max(
                        affordableNs,
                        service.options.quietCheckpointInterval().orElseThrow().toNanos())
                : affordableNs;
    }

    public void advance(long nowNs) {
        String failure = service.journal.writer().failure();
        if (failure != null) {
            handleStorageFailure(failure, nowNs);
            return;
        }
        long age = nowNs - service.journal.segmentStartNs();
        boolean isSettled = service.firstOpenSegment() == service.journal.segment()
                && service.groups.values().stream().noneMatch(this::isOnItsWayIntoSegment);
        boolean isDue = age >= intervalNs(age)
                || (service.journal.writer().isOverBudget()
                        && age > SHORTEST_SEGMENT_NS
                        && evictedBefore == service.journal.segment());
        if (isDue && isSettled && !service.processes.isEmpty()) {
            beginSegment();
        }
        boolean isNewSecond = nowNs - lastSecondNs >= SECOND_NS;
        if (isNewSecond) {
            isQuiet = hasFewEvents(eventBytesAtLastSecond, nowNs - lastSecondNs);
            eventBytesAtLastSecond = service.counters.eventBytes;
            lastSecondNs = nowNs;
        }
        // With no process left the window stands still, so that it can be sealed later.
        if (!service.processes.isEmpty() && (isNewSecond || service.firstOpenSegment() != evictedBefore)) {
            evict(nowNs);
        }
    }

    private boolean isOnItsWayIntoSegment(RecordedGroup group) {
        return group.life.isObserved()
                && group.life.isCheckpointing()
                && group.stream.segment() < service.journal.segment();
    }

    /** Every group follows with a checkpoint. */
    public void beginSegment() {
        service.dropUnusedFiles();
        service.journal.beginSegment();
        eventBytesAtSegmentStart = service.counters.eventBytes;
        blurredBytesAtSegmentStart = service.counters.blurredBytes;
        service.processes.values().forEach(process -> service.journal.note(Note.of(process.info)));
        for (RecordedGroup group : service.groups.values()) {
            group.life.gap().ifPresent(gap -> service.journal.note(Note.of(gap)));
            group.stretches.forgetEndedMembersIfMany();
            group.stretches.renew();
        }
    }

    private void evict(long nowNs) {
        int firstOpen = service.firstOpenSegment();
        evictedBefore = firstOpen;
        // A gap keeps the last good minute, for a crash that falls into it.
        if (service.groups.values().stream().anyMatch(group -> group.isExact() || group.life.isObserved())
                && service.processes.values().stream().noneMatch(RecordedProcess::hasCrashedInGap)) {
            service.files.dropCopiesBefore(firstOpen);
            long usableNs = nowNs - service.journal.longestCheckpointDelayNs();
            service.journal.writer().submit(0, ring -> ring.evict(usableNs, firstOpen));
        }
    }

    private void suspend(String reason, long untilNs) {
        LOG.debug("recording is suspended: {}", reason);
        problem = reason;
        service.suspendedUntilNs = untilNs;
        service.groups.values().forEach(group -> group.declareGap(GapCause.STORAGE));
    }

    /** What the ring holds is kept for one retry, and then given up for the room. */
    private void handleStorageFailure(String failure, long nowNs) {
        if (!isStorageDown) {
            isStorageDown = true;
            // A recording that has since lasted for a whole segment shows that the last failure was another one.
            storageFailures = service.journal.segment() > segmentOfLastFailure + 2 ? 1 : storageFailures + 1;
            segmentOfLastFailure = service.journal.segment();
            service.listener.warned(failure);
            suspend(failure, nowNs + Math.min(LONGEST_STORAGE_RETRY_NS, SECOND_NS << Math.min(storageFailures - 1, 6)));
        } else if (!service.journal.writer().isIdle()) {
            // Recovering would wait for the disk.
            service.suspendedUntilNs = Math.max(service.suspendedUntilNs - nowNs, SECOND_NS) + nowNs;
        } else if (nowNs - service.suspendedUntilNs >= 0) {
            service.suspendedUntilNs = nowNs + SECOND_NS;
            service.groups.values().forEach(group -> group.declareGap(GapCause.STORAGE));
            service.journal.writer().recover(storageFailures > 2);
            isStorageDown = false;
            service.suspendedUntilNs = nowNs;
            service.files.forgetCopies();
            beginSegment();
            service.journal.releaseAllPages();
            service.processes.values().forEach(process -> process.pages.startOver());
            service.groups.values().forEach(group -> group.objects.values().forEach(SharedObject::startOver));
        }
    }
}

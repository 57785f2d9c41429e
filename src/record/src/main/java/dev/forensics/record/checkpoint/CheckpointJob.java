package dev.forensics.record.checkpoint;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.group.CheckpointReason;
import dev.forensics.record.group.GroupState;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.memory.SharedObject;
import dev.forensics.record.process.Departure;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One group's way to a checkpoint. An exact one is copied ahead of its pause, and an observed one behind it. It advances
 * in short steps, because the same thread must go on draining events and answering agents.
 */
public final class CheckpointJob {
    private static final long STOPPED_MEMBER_RETRY_NS = 500_000_000;
    /** Of the time that a crashed process waits, this much may go before the pause. */
    private static final long LONGEST_FINAL_PREPARATION_NS = 700_000_000;

    /** What the recorder's loop should do next. */
    public enum Need {
        MORE_TIME,
        THE_GROUP,
        NOTHING
    }

    private final RecordedService service;
    private final RecordedGroup group;
    private final Labels labels = new Labels();
    private final CopyAhead ahead;
    private final boolean isReturn;
    private final boolean wasDue;
    private boolean wantsExactness;
    private boolean isSmall = true;
    private Map<RecordedProcess, List<MapsEntry>> earlyMaps = Map.of();
    private long workNs;
    private long lastWithoutEndNs = System.nanoTime();
    private @Nullable PauseClock clock;
    private @Nullable CopyBehind behind;
    private @Nullable ObserveReason failure;
    private boolean isOver;

    CheckpointJob(RecordedService service, RecordedGroup group) {
        this.service = service;
        this.group = group;
        this.ahead = new CopyAhead(service, group);
        this.wantsExactness = group.mode.wantsExactness(System.nanoTime());
        this.isReturn = group.life.isObserved() && !group.life.isCheckpointRequired() && wantsExactness;
        this.wasDue = group.stream.segment() < service.journal.segment();
        group.beforeMemberGoes = this::forget;
    }

    public Need advance() {
        long startNs = System.nanoTime();
        // Unless the step returns, so that a failure is not repeated for ever.
        isOver = true;
        Need need = behind == null ? step() : stepBehind(behind);
        isOver = need == Need.NOTHING;
        long nowNs = System.nanoTime();
        workNs += nowNs - startNs;
        if (isOver && isReturn && service.options.mode() == RecordingMode.AUTO) {
            workNs += ahead.writerWorkNs();
            if (failure == ObserveReason.LONG_PAUSE && ahead.wasOutrun()) {
                group.life.returns.noteOutrun(workNs, nowNs);
            }
            if (!wasDue) {
                group.life.returns.noteWork(workNs, nowNs);
            }
        }
        if (isOver && behind != null) {
            group.mode.noteBlurredCopy(behind.copiedBytes(), nowNs);
        }
        return need;
    }

    /** Whether it goes on although an agent or the recorder has ended exactness meanwhile. No group is stopped twice. */
    boolean outlastsInterruptions() {
        boolean isStored = group.life.gap().isEmpty() && !(group.life.state() instanceof GroupState.Merged);
        return !isOver && isStored && !group.members.isEmpty() && (behind != null || (clock != null && hasEnding()));
    }

    private boolean hasEnding() {
        return group.members.stream().anyMatch(RecordedProcess::awaitsFinalCheckpoint);
    }

    private boolean hasLeaving() {
        return group.members.stream().anyMatch(member -> member.leavesBecause != null);
    }

    private Need stepBehind(CopyBehind copy) {
        // A crash cannot wait for a periodic checkpoint. What that has copied is not lost.
        boolean givesWay = !copy.isFinal() && (hasEnding() || hasLeaving());
        if (!givesWay) {
            group.members.stream()
                    .filter(RecordedProcess::awaitsFinalCheckpoint)
                    .forEach(copy::tendCrashed);
        }
        Need need = givesWay ? Need.NOTHING : copy.advance();
        if (need == Need.NOTHING) {
            if (copy.isStored()) {
                group.life.noteStored();
            } else if (!givesWay) {
                group.life.failCheckpoint(System.nanoTime());
            }
            group.life.abandonCheckpoint();
            if (hasEnding() || hasLeaving()) {
                group.requireCheckpoint(CheckpointReason.FINAL);
            }
        }
        return need;
    }

    private Need step() {
        if (clock == null) {
            Need need = prepare();
            if (need != Need.NOTHING || !beginGathering()) {
                return need;
            }
        }
        return clock == null ? Need.NOTHING : gather(clock);
    }

    private boolean isHeldUp() {
        return group.slot.isRecorderWanted()
                || group.slot.state() == Abi.GROUP_GATHERING
                || group.members.stream().anyMatch(member -> member.parkedRequest != null);
    }

    private Need prepare() {
        long nowNs = System.nanoTime();
        List<RecordedProcess> members = group.activeMembers();
        if (!hasEnding()) {
            lastWithoutEndNs = nowNs;
            return wantsExactness && !isHeldUp() && !hasLeaving() ? ahead.advance() : Need.NOTHING;
        }
        if (nowNs - lastWithoutEndNs > LONGEST_FINAL_PREPARATION_NS) {
            return Need.NOTHING;
        }
        if (!group.isExact()) {
            // A crashed process's threads stop by themselves, and the others need not wait for that.
            return members.stream()
                            .anyMatch(member -> member.awaitsFinalCheckpoint() && member.gate.runningThreads() > 0)
                    ? Need.THE_GROUP
                    : Need.NOTHING;
        }
        boolean isDeserted = members.stream().allMatch(RecordedProcess::awaitsFinalCheckpoint);
        return isDeserted && !service.options.waitsForRecorder() ? ahead.advance() : Need.NOTHING;
    }

    private boolean isNeeded() {
        return !isReturn || group.life.isCheckpointRequired() || group.stream.segment() < service.journal.segment();
    }

    /** Whether a checkpoint is worth having that lacks a stopped member. */
    private boolean canDoWithoutSome() {
        return hasEnding()
                || (group.life.isObserved()
                        && isNeeded()
                        && !hasLeaving()
                        && !group.activeMembers().stream().allMatch(RecordedProcess::isStopped));
    }

    private boolean beginGathering() {
        if (group.slot.state() == Abi.GROUP_OBSERVED && !canDoWithoutSome() && group.cannotComeToRest()) {
            if (group.life.isAttaching()) {
                group.observe(ObserveReason.TOKEN_STUCK);
            }
            group.life.postponeCheckpoint(System.nanoTime() + STOPPED_MEMBER_RETRY_NS);
            return false;
        }
        if (hasLeaving()) {
            Departure.prepare(service, group);
        }
        boolean isHeldUp = isHeldUp();
        // The copying itself makes threads wait for a core, which looks like contention.
        boolean isCommitted = isReturn && !hasEnding();
        wantsExactness = isCommitted || ((wantsExactness || isHeldUp) && group.mode.wantsExactness(System.nanoTime()));
        if (!wantsExactness && !hasLeaving()) {
            isSmall = bytesToCopy() <= CheckpointTaker.MOST_OBSERVED_BYTES;
        }
        if (!isSmall && !isHeldUp) {
            earlyMaps = GroupMappings.read(group.activeMembers().stream()
                    .filter(member -> member.agent.activities().length == 1)
                    .toList());
        }
        labels.prepare(group, isHeldUp);
        clock = new PauseClock(service, group);
        if (!group.isExact()) {
            group.activeMembers().forEach(member -> member.gate.repair());
            group.slot.changeState(Abi.GROUP_OBSERVED, Abi.GROUP_GATHERING);
        }
        group.slot.wantToken();
        return true;
    }

    private long bytesToCopy() {
        long bytes = group.objects.values().stream()
                .mapToLong(SharedObject::storedBytes)
                .sum();
        for (RecordedProcess member : group.activeMembers()) {
            bytes += bytes > CheckpointTaker.MOST_OBSERVED_BYTES ? 0 : member.pages.bytesToCopy();
        }
        return bytes;
    }

    private Need gather(PauseClock pause) {
        CheckpointTaker taker = new CheckpointTaker(service, group, pause, ahead, labels, earlyMaps);
        Optional<CopyBehind> rest = Optional.empty();
        boolean wasExact = group.isExact();
        if (group.slot.state() != (group.isExact() ? Abi.GROUP_EXACT : Abi.GROUP_GATHERING)) {
            group.followAgent();
            rest = hasEnding() ? taker.takeStopped(ObserveReason.RECORDER_SILENT) : rest;
        } else if (group.bringToRest()) {
            rest = taker.take(wantsExactness, isSmall);
        } else if (!(hasLeaving() ? pause.isGatheringHopeless() : pause.isGatheringOver())) {
            return Need.THE_GROUP;
        } else if (isNeeded() && !hasLeaving()) {
            rest = taker.takeStopped(ObserveReason.TOKEN_STUCK);
        } else {
            group.observe(ObserveReason.TOKEN_STUCK);
        }
        behind = rest.orElse(null);
        ahead.close();
        if (behind == null && group.life.isCheckpointing()) {
            return Need.THE_GROUP;
        }
        failure = taker.failure().orElse(null);
        if (wantsExactness && !wasExact && !group.isExact()) {
            group.life.returns.noteFailure(System.nanoTime());
        }
        return behind == null ? Need.NOTHING : Need.MORE_TIME;
    }

    private void forget(RecordedProcess member) {
        ahead.forget(member);
        if (behind != null) {
            behind.forget(member);
        }
    }

    void close() {
        group.beforeMemberGoes = member -> {};
        ahead.close();
        if (behind != null) {
            behind.close();
        }
    }
}

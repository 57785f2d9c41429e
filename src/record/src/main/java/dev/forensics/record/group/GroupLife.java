package dev.forensics.record.group;

import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.group.GroupState.Attaching;
import dev.forensics.record.group.GroupState.Exact;
import dev.forensics.record.group.GroupState.InGap;
import dev.forensics.record.group.GroupState.Merged;
import dev.forensics.record.group.GroupState.Observed;
import dev.forensics.trace.manifest.Manifest.Gap;
import java.util.Optional;

/** Every change of a group's state, and when it next tries for a checkpoint. It touches no process. */
public final class GroupLife {
    private static final long LONGEST_RETRY_NS = 30_000_000_000L;

    public final ReturnSchedule returns;

    private final Backoff attempts;
    private GroupState state;
    private CheckpointReason reason = CheckpointReason.PERIODIC;
    private boolean isCheckpointing;
    private boolean hasEndedGap;
    private long exactSinceNs;

    public GroupLife(GroupState first, long nowNs) {
        state = first;
        attempts = new Backoff(2, LONGEST_RETRY_NS, nowNs);
        returns = new ReturnSchedule(nowNs);
        exactSinceNs = nowNs;
    }

    public GroupState state() {
        return state;
    }

    /** Whether the stream can be replayed up to now. */
    public boolean isExact() {
        return state instanceof Exact;
    }

    public boolean isObserved() {
        return state instanceof Observed;
    }

    /** Whether the events lead up to a checkpoint taken now. */
    public boolean isContinuous() {
        return state instanceof Exact exact && exact.isInStep();
    }

    public boolean isAttaching() {
        return state instanceof Attaching;
    }

    /** Whether its one process stands at the first instruction of a new program. */
    public boolean isAtExec() {
        return state instanceof GroupState.Starting && reason == CheckpointReason.EXEC;
    }

    public Optional<Gap> gap() {
        return state instanceof InGap open ? Optional.of(open.gap()) : Optional.empty();
    }

    public void fallOutOfStep() {
        if (isExact()) {
            state = new Exact(false);
        }
    }

    /** Ends any checkpoint under way, and puts off the return. True if an observed stretch begins. */
    public boolean observe(ObserveReason why, long nowNs) {
        if (isCheckpointing) {
            failCheckpoint(nowNs);
        }
        if (state instanceof Observed || state instanceof InGap || state instanceof Merged) {
            return false;
        }
        returns.noteLeaving(isExact() ? nowNs - exactSinceNs : 0, nowNs);
        state = new Observed(why);
        return true;
    }

    /** Ends any checkpoint under way, and puts off the next. True if {@code gap} begins, and none was open. */
    public boolean interrupt(Gap gap) {
        isCheckpointing = false;
        attempts.fail(gap.startNs());
        if (state instanceof InGap || state instanceof Merged) {
            return false;
        }
        state = new InGap(gap);
        return true;
    }

    /** Returns the open gap with its new cause. */
    public Optional<Gap> relabelGap(String cause) {
        Optional<Gap> relabelled = gap().map(open -> new Gap(open.stream(), open.pids(), cause, open.startNs(), 0));
        relabelled.ifPresent(gap -> state = new InGap(gap));
        return relabelled;
    }

    public void merge(long nowNs) {
        state = new Merged(nowNs);
        isCheckpointing = false;
    }

    public void requireCheckpoint(CheckpointReason why) {
        reason = why;
    }

    /** Whether one is needed before the next periodic one. */
    public boolean isCheckpointRequired() {
        return reason != CheckpointReason.PERIODIC;
    }

    /** For a checkpoint after which the group is exact, or is not. */
    public CheckpointReason checkpointReason(boolean becomesExact) {
        boolean endsGap = state instanceof InGap && (becomesExact || reason != CheckpointReason.FINAL);
        return endsGap || (isObserved() && becomesExact) ? CheckpointReason.RESUMED : reason;
    }

    public boolean mayAttemptCheckpoint(long nowNs) {
        return attempts.isOver(nowNs);
    }

    public boolean isCheckpointing() {
        return isCheckpointing;
    }

    public void beginCheckpoint() {
        isCheckpointing = true;
    }

    public void abandonCheckpoint() {
        isCheckpointing = false;
    }

    public void failCheckpoint(long nowNs) {
        isCheckpointing = false;
        attempts.fail(nowNs);
    }

    /** The checkpoint that ends a gap has not yet shown that the recording can keep up. */
    public void noteStored() {
        attempts.forgive(hasEndedGap ? 0 : Long.MAX_VALUE);
    }

    public void postponeCheckpoint(long untilNs) {
        isCheckpointing = false;
        attempts.waitUntil(untilNs);
    }

    /** After its pause, when it may not be stored yet. {@code next} is exact or observed. Returns the gap that the checkpoint ends. */
    public Optional<Gap> completeCheckpoint(GroupState next, long checkpointNs) {
        Optional<Gap> ended =
                gap().map(open -> new Gap(open.stream(), open.pids(), open.cause(), open.startNs(), checkpointNs));
        hasEndedGap = ended.isPresent();
        exactSinceNs = isExact() ? exactSinceNs : checkpointNs;
        state = isObserved() && next instanceof Observed ? state : next;
        reason = CheckpointReason.PERIODIC;
        isCheckpointing = false;
        return ended;
    }
}

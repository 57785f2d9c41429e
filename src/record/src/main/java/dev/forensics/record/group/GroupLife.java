package dev.forensics.record.group;

import dev.forensics.record.group.GroupState.Attaching;
import dev.forensics.record.group.GroupState.Exact;
import dev.forensics.record.group.GroupState.InGap;
import dev.forensics.record.group.GroupState.Merged;
import dev.forensics.trace.manifest.Manifest.Gap;
import java.util.Optional;

/** Every change of a group's state, and when it next tries for a checkpoint. It touches no process. */
public final class GroupLife {
    private static final long FIRST_RETRY_NS = 20_000_000;
    private static final long LONGEST_RETRY_NS = 30_000_000_000L;

    private GroupState state;
    private CheckpointReason reason = CheckpointReason.PERIODIC;
    private boolean isCheckpointing;
    private long nextAttemptNs;
    private long retryNs = FIRST_RETRY_NS;

    public GroupLife(GroupState first, long nowNs) {
        state = first;
        nextAttemptNs = nowNs;
    }

    public GroupState state() {
        return state;
    }

    /** Whether the stream can be replayed up to now. */
    public boolean isLive() {
        return state instanceof Exact;
    }

    /** Whether the events lead up to a checkpoint taken now. */
    public boolean isContinuous() {
        return state instanceof Exact exact && exact.isInStep();
    }

    public boolean isAttaching() {
        return state instanceof Attaching;
    }

    public Optional<Gap> gap() {
        return state instanceof InGap open ? Optional.of(open.gap()) : Optional.empty();
    }

    public void fallOutOfStep() {
        if (isLive()) {
            state = new Exact(false);
        }
    }

    /** Ends any checkpoint under way, and puts off the next. True if {@code gap} begins, and none was open. */
    public boolean interrupt(Gap gap) {
        isCheckpointing = false;
        nextAttemptNs = gap.startNs() + retryNs;
        retryNs = Math.min(retryNs * 2, LONGEST_RETRY_NS);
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

    public CheckpointReason checkpointReason() {
        return state instanceof InGap ? CheckpointReason.RESUMED : reason;
    }

    public boolean mayAttemptCheckpoint(long nowNs) {
        return nowNs - nextAttemptNs >= 0;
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

    public void postponeCheckpoint(long untilNs) {
        isCheckpointing = false;
        nextAttemptNs = untilNs;
    }

    /** Returns the gap that the checkpoint ends. */
    public Optional<Gap> completeCheckpoint(boolean wasContinuous, long checkpointNs) {
        Optional<Gap> ended =
                gap().map(open -> new Gap(open.stream(), open.pids(), open.cause(), open.startNs(), checkpointNs));
        state = new Exact(true);
        reason = CheckpointReason.PERIODIC;
        isCheckpointing = false;
        // Only a recording that has lasted from one checkpoint to the next has shown that it can keep up.
        retryNs = wasContinuous ? FIRST_RETRY_NS : retryNs;
        return ended;
    }
}

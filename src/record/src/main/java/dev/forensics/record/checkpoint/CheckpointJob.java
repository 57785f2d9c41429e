package dev.forensics.record.checkpoint;

import dev.forensics.agent.Abi;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.ring.RingWriter;
import java.util.List;

/**
 * One group's way to a checkpoint: copy pages while it runs, bring it to rest, then copy the remainder. It advances in
 * short steps, because the same thread must go on draining events and answering agents.
 */
public final class CheckpointJob {
    private static final long COPY_STEP_BYTES = 1 << 20;
    private static final long LARGEST_STEP_BYTES = 8 << 20;
    /** Few enough to copy during the pause. */
    private static final int SMALL_REMAINDER_PAGES = 128;

    private static final int MOST_ROUNDS = 6;
    private static final long STOPPED_MEMBER_RETRY_NS = 500_000_000;
    private static final long REST_DEADLINE_NS = 2_000_000_000L;
    private static final long PATIENT_REST_DEADLINE_NS = 20_000_000_000L;

    /** Returns to exactness may take a tenth of the recorder's time. */
    private static final int HOLD_PER_WORK = 10;

    /** What the recorder's loop should do next. */
    public enum Need {
        MORE_TIME,
        THE_GROUP,
        NOTHING
    }

    private final RecordedService service;
    private final RecordedGroup group;
    private final Labels labels = new Labels();
    private final boolean isReturn;
    private long workNs;
    private int rounds;
    private long staleAtLastRound;
    private long finishedBytesAtLastStep;
    private boolean isStopping;
    private long stoppingSinceNs;

    CheckpointJob(RecordedService service, RecordedGroup group) {
        this.service = service;
        this.group = group;
        this.isReturn = group.life.isObserved()
                && !group.life.isCheckpointRequired()
                && group.wantsExactness(System.nanoTime());
    }

    public Need advance() {
        long startNs = System.nanoTime();
        Need need = step();
        long nowNs = System.nanoTime();
        workNs += nowNs - startNs;
        if (need == Need.NOTHING && isReturn && service.options.mode() == RecordingMode.AUTO) {
            group.life.holdReturnFor(HOLD_PER_WORK * workNs, nowNs);
        }
        return need;
    }

    private Need step() {
        boolean isHeldUp = group.slot.isRecorderWanted()
                || group.slot.state() == Abi.GROUP_GATHERING
                || group.members.stream().anyMatch(member -> member.parkedRequest != null);
        if (!isStopping && !isHeldUp && copyWhileRunning()) {
            return mustWaitForWriter() ? Need.THE_GROUP : Need.MORE_TIME;
        }
        if (!isStopping && group.slot.state() == Abi.GROUP_OBSERVED && group.cannotComeToRest()) {
            if (group.life.isAttaching()) {
                group.observe(ObserveReason.TOKEN_STUCK);
            }
            group.life.postponeCheckpoint(System.nanoTime() + STOPPED_MEMBER_RETRY_NS);
            return Need.NOTHING;
        }
        if (!isStopping) {
            labels.prepare(group, isHeldUp);
            isStopping = true;
            stoppingSinceNs = System.nanoTime();
            if (!group.isExact()) {
                group.activeMembers().forEach(member -> member.gate.repair());
                group.slot.changeState(Abi.GROUP_OBSERVED, Abi.GROUP_GATHERING);
            }
            group.slot.wantToken();
        }
        if (group.slot.state() != (group.isExact() ? Abi.GROUP_EXACT : Abi.GROUP_GATHERING)) {
            group.followAgent();
        } else if (group.bringToRest()) {
            new CheckpointTaker(service, group).take(labels);
        } else if (System.nanoTime() - stoppingSinceNs
                > (service.options.waitsForRecorder() ? PATIENT_REST_DEADLINE_NS : REST_DEADLINE_NS)) {
            group.observe(ObserveReason.TOKEN_STUCK);
        } else {
            return Need.THE_GROUP;
        }
        return Need.NOTHING;
    }

    /** Events go first, but pages get a share: without checkpoints, a flood of events could never be evicted. */
    private boolean mustWaitForWriter() {
        RingWriter writer = service.journal.writer();
        return writer.isBusy() && writer.finishedBytes() - finishedBytesAtLastStep < 2 * COPY_STEP_BYTES;
    }

    private long takeStep() {
        RingWriter writer = service.journal.writer();
        long share = Kernel.pageStart((writer.finishedBytes() - finishedBytesAtLastStep) / 2);
        finishedBytesAtLastStep = writer.finishedBytes();
        return writer.isBusy() ? Math.max(COPY_STEP_BYTES, Math.min(share, LARGEST_STEP_BYTES)) : COPY_STEP_BYTES;
    }

    /** False when the rest is best copied in the pause. */
    private boolean copyWhileRunning() {
        if (mustWaitForWriter()) {
            return true;
        }
        long stepBytes = takeStep();
        List<RecordedProcess> tracked = group.activeMembers().stream()
                .filter(member -> member.pages.tracker().isExact())
                .toList();
        for (RecordedProcess member : tracked) {
            if (rounds > 0 && member.pages.stalePageCount() > SMALL_REMAINDER_PAGES / 2) {
                member.pages.copySome(stepBytes);
                return true;
            }
        }
        if (rounds == 0) {
            new CheckpointTaker(service, group).prepare();
        }
        long stale = 0;
        for (RecordedProcess member : tracked) {
            member.pages.collectForCopying(member.slot::events);
            stale += member.pages.stalePageCount();
        }
        boolean isGainingGround = stale < staleAtLastRound || rounds < 2;
        staleAtLastRound = stale;
        return ++rounds <= MOST_ROUNDS && stale > SMALL_REMAINDER_PAGES && isGainingGround;
    }
}

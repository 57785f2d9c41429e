package dev.forensics.record.group;

import dev.forensics.agent.Abi;
import dev.forensics.linux.log.Log;
import dev.forensics.record.api.GapCause;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.arena.EventBuffer;
import dev.forensics.record.arena.GroupSlot;
import dev.forensics.record.arena.SliceMerge;
import dev.forensics.record.memory.FileKey;
import dev.forensics.record.memory.SharedObject;
import dev.forensics.record.ring.EventStream;
import dev.forensics.record.ring.HeldEvents;
import dev.forensics.trace.manifest.Manifest.Gap;
import dev.forensics.trace.manifest.Manifest.Stretch;
import dev.forensics.trace.manifest.Note;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.Logger;

/** Processes that share writable memory, and so a token and an event stream. */
public final class RecordedGroup {
    private static final Logger LOG = Log.of(RecordedGroup.class);
    public final GroupSlot slot;
    public final EventStream stream;
    final HeldEvents held;
    final SliceMerge slices;
    public final LoneRuns loneRuns;
    public final OutsideChanges outside;
    public final List<RecordedProcess> members = new ArrayList<>();
    public final Map<FileKey, SharedObject> objects = new HashMap<>();

    public final GroupLife life;
    /** The shared objects that its members had mapped when they were attached. */
    public final Set<FileKey> sharedAtAttach = new HashSet<>();

    public final StretchLog stretches;
    public final ModeChoice mode;
    final ObservedDrain observed;

    /** For the checkpoint that is under way: called before a member's end is told, and before it is removed. */
    public Consumer<RecordedProcess> beforeMemberGoes = member -> {};

    /** Until then, replay can only reach it through its parent's fork. */
    boolean hasCheckpoint;

    private final RecordedService service;
    private long countedDelayNs;
    private long pausesNs;

    RecordedGroup(RecordedService service, GroupSlot slot, int segment, GroupState first) {
        this.service = service;
        this.slot = slot;
        this.outside = new OutsideChanges(service, this);
        this.stream = new EventStream(service.journal.writer(), slot.serial(), segment, outside::isClear);
        this.held = new HeldEvents(stream);
        this.slices = new SliceMerge(held);
        this.loneRuns = new LoneRuns(service, this);
        this.life = new GroupLife(first, System.nanoTime());
        this.observed = new ObservedDrain(service, this);
        this.mode = new ModeChoice(service, this);
        this.stretches = new StretchLog(service.journal, slot.serial(), members);
        this.countedDelayNs = slot.delayNs();
        if (isExact()) {
            stretches.begin(Stretch.EXACT, CheckpointReason.FORK.label(), System.nanoTime());
        }
    }

    /** Whether the stream can be replayed up to now. */
    public boolean isExact() {
        return life.isExact();
    }

    public List<RecordedProcess> activeMembers() {
        return members.stream().filter(RecordedProcess::isActive).toList();
    }

    /** Moves the published events into the stream, and notices that an agent has ended exactness. */
    public void drain() {
        int state = slot.state();
        SliceMerge.Result result = moveEvents();
        if (result != SliceMerge.Result.COMPLETE) {
            beginObserving(
                    result == SliceMerge.Result.NO_ROOM ? ObserveReason.BUFFER_FULL : ObserveReason.UNSUPPORTED,
                    System.nanoTime());
        } else if (isExact() && stream.isCut()) {
            beginObserving(outside.reason(), System.nanoTime());
        } else if ((isExact() && state != Abi.GROUP_EXACT)
                || (life.state() instanceof GroupState.Starting && state != Abi.GROUP_GATHERING)) {
            followAgent();
        }
    }

    /** Looks for outside changes, which end exactness as of the look before. */
    public void clearEvents() {
        clearEvents(System.nanoTime());
    }

    /** For events that were all drained before that time. */
    void clearEvents(long drainedNs) {
        if (isExact() && !stream.isCut() && outside.isClear(drainedNs)) {
            stream.noteCleared();
        } else if (isExact()) {
            stream.cut();
            beginObserving(outside.reason(), drainedNs);
        }
    }

    /** After an agent has let the group run free. */
    public void followAgent() {
        moveEvents();
        long leftNs = slot.leftExactNs();
        beginObserving(ObserveReason.fromAgent(slot.reason()), leftNs != 0 ? leftNs : System.nanoTime());
    }

    /** Once a turn, for a group that is not exact. Returns how soon it wants the next. */
    public long watch(long nowNs) {
        return Math.min(mode.watch(nowNs), observed.tend(nowNs));
    }

    /** Gives the ring's writer all that is known of these members. */
    public void flush(List<RecordedProcess> wanted) {
        if (stream.hasUnclearedEvents() || stream.isCut()) {
            clearEvents();
        }
        wanted.forEach(observed::drainWhole);
        stream.flush();
        observed.stream.flush();
        stretches.renew();
    }

    /** For a group that is removed or merged. */
    void finish() {
        slices.closeOpenSlices();
        if (stream.hasUnclearedEvents()) {
            clearEvents();
        }
        stretches.end(System.nanoTime());
        flush(members);
    }

    /** A member has begun to crash, and waits for a checkpoint. */
    public void noteEnding(RecordedProcess member) {
        clearEvents();
        if (life.isAttaching() || (isExact() && !member.slot.hasExactEnd())) {
            observe(ObserveReason.UNSUPPORTED);
        }
        member.stateAtEnd = life.state();
        observed.drainWhole(member);
    }

    boolean mayShareUnreported() {
        return !isExact() && members.stream().anyMatch(member -> member.slot.sharesMemory());
    }

    /** What its threads have lost to the recording since the last call, which was {@code elapsedNs} ago. */
    long takeDelayNs(long elapsedNs) {
        long totalNs = slot.delayNs();
        long delayNs = totalNs - countedDelayNs + pausesNs;
        countedDelayNs = totalNs;
        pausesNs = 0;
        return Math.max(0, Math.min(delayNs, elapsedNs));
    }

    private SliceMerge.Result moveEvents() {
        SliceMerge.Result result =
                isExact() ? slices.drain(slot.latestSlice(), this::buffers) : SliceMerge.Result.COMPLETE;
        service.counters.eventBytes += held.takeByteCount();
        if (result != SliceMerge.Result.COMPLETE) {
            slot.letRunFree();
            LostForks.observeOffspring(service, this);
        }
        return result;
    }

    /** In this order, a thread that logs a fork too late for the stream finds out (see fork.c). */
    private void moveLastEvents() {
        if (isExact()) {
            slot.letRunFree();
            moveEvents();
        }
    }

    private List<EventBuffer> buffers() {
        return members.stream()
                .filter(member -> !member.isJoining)
                .map(member -> member.buffer)
                .filter(Objects::nonNull)
                .toList();
    }

    /** Adds an event of the recorder's. The token's holder must be waiting for the recorder, or gone. */
    public void append(byte[] event) {
        drain();
        if (isExact()) {
            held.append(event);
        }
    }

    /** Adds the event that ends a member's run, which may be a lone one. */
    public void appendToRunOf(RecordedProcess member, byte[] event) {
        drain();
        if (isExact() && !member.isJoining && member.buffer != null) {
            held.appendToSliceOf(member.buffer, event);
        }
    }

    /** Ends exactness, or an attempt at a checkpoint. */
    public void observe(ObserveReason reason) {
        moveLastEvents();
        beginObserving(reason, System.nanoTime());
    }

    /** The same for a group that has been at rest since then. */
    public void observeFrom(ObserveReason reason, long sinceNs) {
        moveLastEvents();
        beginObserving(reason, sinceNs);
    }

    private void beginObserving(ObserveReason reason, long sinceNs) {
        letRunFree();
        if (isExact() && stream.isCut()) {
            observeAfterCut();
        } else {
            changeToObserving(reason, sinceNs);
        }
    }

    /** The stream ends earlier than its agents know, and may lack a fork or the end of a member. */
    private void observeAfterCut() {
        long lost = outside.unclearedEvents();
        changeToObserving(outside.reason(), outside.clearedNs());
        stretches.noteLoss(lost);
        service.ledger.lostEvents += lost;
        members.stream()
                .filter(member -> member.stateAtEnd != null)
                .forEach(member -> member.stateAtEnd = life.state());
        LostForks.observeOffspring(service, this);
    }

    private void changeToObserving(ObserveReason reason, long sinceNs) {
        GroupState before = life.state();
        LOG.debug("group {} is observed because of {} while {}", stream.id(), reason.label(), before);
        if (life.observe(reason, System.nanoTime())) {
            mode.beginObserving();
            observed.beginAt(sinceNs);
            announceObserving(reason, before, sinceNs);
        }
    }

    private void announceObserving(ObserveReason reason, GroupState before, long sinceNs) {
        ObserveReason shown = mode.obstacle().orElse(reason);
        stretches.begin(
                Stretch.OBSERVED,
                shown.label(),
                before instanceof GroupState.Attaching attaching ? attaching.sinceNs() : sinceNs);
        service.ledger.countSwitch(shown);
        service.listener.observingBegan(shown);
    }

    /** The next checkpoint must make up for all that its agents no longer report. */
    public void letRunFree() {
        members.forEach(member -> member.gate.open());
        slot.letRunFree();
        slices.closeOpenSlices();
        stream.flush();
        for (RecordedProcess member : members) {
            member.needsPatching = true;
            boolean lacksTracker = !member.pages.tracker().isExact() && service.options.tracksWrites();
            if (lacksTracker || member.agent.local(Abi.LOCAL_AT_HAS_BUFFER) == 0) {
                // Its introduction may be what went unanswered.
                member.askForTracker();
            }
        }
    }

    /**
     * Closes every gate, and is true if no thread runs any more. An exact group's token is taken first. Any other can have
     * a checkpoint without it.
     */
    public boolean bringToRest() {
        if ((!slot.takeToken() && isExact()) || hasUnknownMember()) {
            return false;
        }
        return activeMembers().stream().allMatch(member -> member.gate.close());
    }

    /** For a group at rest: what keeps it from being exact from here on. */
    public Optional<ObserveReason> obstacleToExactness() {
        Optional<ObserveReason> lasting = mode.obstacle();
        if (lasting.isPresent()) {
            return lasting;
        }
        if (activeMembers().stream().anyMatch(member -> member.gate.hasUnknownCall())
                || (!isExact() && members.stream().anyMatch(RecordedProcess::isEndingObserved))) {
            return Optional.of(ObserveReason.UNSUPPORTED);
        }
        if (!slot.takeToken()) {
            return Optional.of(ObserveReason.TOKEN_STUCK);
        }
        return isExact() || life.gap().isPresent() || observed.drain()
                ? Optional.empty()
                : Optional.of(ObserveReason.BUFFER_FULL);
    }

    /** Whether a child has been forked into the group that the recorder does not know yet. */
    public boolean hasUnknownMember() {
        for (int index = service.arena.processLimit() - 1; index >= 0; index--) {
            int state = service.arena.processState(index);
            if ((state == Abi.PROCESS_FORKING || state == Abi.PROCESS_LIVE)
                    && !service.processes.containsKey(index)
                    && service.arena.process(index).groupIndex() == slot.index()) {
                return true;
            }
        }
        return false;
    }

    /** Whether a thread has lost patience and run on since the group came to rest. */
    public boolean isRestBroken() {
        return activeMembers().stream().anyMatch(member -> member.gate.isForced());
    }

    public void endRest() {
        members.forEach(member -> member.gate.open());
        slot.releaseToken();
    }

    /** At rest, and drained: nothing in the stream from here on depends on what came before. */
    public void startAfresh() {
        members.forEach(member -> member.isJoining = false);
        // What observed threads have logged stays if the ring's queue has no room for it.
        if (isExact() || life.gap().isPresent() || observed.drain()) {
            observed.countLoss(System.nanoTime());
            buffers().forEach(EventBuffer::empty);
            service.recountBudgetedBlocks();
        }
        slices.restart();
        stream.mend();
        slot.startAfresh(service.journal.segment());
    }

    public void declareGap(GapCause cause) {
        moveLastEvents();
        beginGap(cause);
    }

    /** Drains nothing. */
    private void beginGap(GapCause cause) {
        letRunFree();
        observed.stream.flush();
        long nowNs = System.nanoTime();
        LOG.debug("group {} is interrupted by {} while {}", stream.id(), cause.label(), life.state());
        if (life.interrupt(gap(cause, nowNs, 0))) {
            stretches.end(nowNs);
            announce(cause, nowNs, 0);
        }
    }

    private Gap gap(GapCause cause, long startNs, long endNs) {
        List<Integer> pids = members.stream().map(member -> member.info.pid()).toList();
        return new Gap(stream.id(), pids, cause.label(), startNs, endNs);
    }

    void announce(GapCause cause, long startNs, long endNs) {
        service.journal.note(Note.of(gap(cause, startNs, endNs)));
        service.counters.gaps++;
        service.listener.gapBegan(cause);
    }

    /** The recording will never resume, so this cause replaces that of an open gap, which may be its first symptom. */
    public void noteLastGap(GapCause cause) {
        life.relabelGap(cause.label()).ifPresent(gap -> {
            service.journal.note(Note.of(gap));
            service.listener.gapRelabelled(cause);
        });
        beginGap(cause);
    }

    /** After a checkpoint, from which the group is exact or observed. */
    public void resume(GroupState next, long checkpointNs, long pauseNs) {
        GroupState before = life.state();
        String reason = life.checkpointReason(next instanceof GroupState.Exact).label();
        pausesNs += pauseNs;
        hasCheckpoint = true;
        // It may have descriptors to spare by now.
        members.stream().filter(member -> member.buffer == null).forEach(RecordedProcess::askForTracker);
        observed.stream.flush();
        life.completeCheckpoint(next, checkpointNs).ifPresent(gap -> service.journal.note(Note.of(gap)));
        if (next instanceof GroupState.Observed now && !(before instanceof GroupState.Observed)) {
            announceObserving(now.reason(), before, checkpointNs);
        } else if (next instanceof GroupState.Exact && !(before instanceof GroupState.Exact)) {
            stretches.begin(Stretch.EXACT, reason, checkpointNs);
        }
    }

    /** Whether a member that is stopped, or gone into an exec, would keep the others waiting for a checkpoint. */
    public boolean cannotComeToRest() {
        return activeMembers().stream()
                .filter(member -> member.gate.hasRunners())
                .anyMatch(member -> member.isStopped() || !member.agent.isPresent());
    }

    /** No thread takes the token until the checkpoint is done. */
    public void requireCheckpoint(CheckpointReason reason) {
        life.requireCheckpoint(reason);
        if (isExact()) {
            slot.wantToken();
        }
    }
}

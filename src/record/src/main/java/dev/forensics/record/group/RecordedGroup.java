package dev.forensics.record.group;

import dev.forensics.agent.Abi;
import dev.forensics.linux.log.Log;
import dev.forensics.record.api.GapCause;
import dev.forensics.record.arena.EventBuffer;
import dev.forensics.record.arena.GroupSlot;
import dev.forensics.record.arena.SliceMerge;
import dev.forensics.record.memory.FileKey;
import dev.forensics.record.memory.SharedObject;
import dev.forensics.record.ring.EventStream;
import dev.forensics.trace.manifest.Manifest.Gap;
import dev.forensics.trace.manifest.Note;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.slf4j.Logger;

/** Processes that share writable memory, and so a token and an event stream. */
public final class RecordedGroup {
    private static final Logger LOG = Log.of(RecordedGroup.class);
    public final GroupSlot slot;
    public final EventStream stream;
    final SliceMerge slices = new SliceMerge();
    public final List<RecordedProcess> members = new ArrayList<>();
    public final Map<FileKey, SharedObject> objects = new HashMap<>();

    public final GroupLife life;
    /** The shared objects that its members had mapped when they were attached. */
    public final Set<FileKey> sharedAtAttach = new HashSet<>();

    private final RecordedService service;

    RecordedGroup(RecordedService service, GroupSlot slot, int segment, GroupState first) {
        this.service = service;
        this.slot = slot;
        this.stream = new EventStream(service.journal.writer(), slot.serial(), segment);
        this.life = new GroupLife(first, System.nanoTime());
    }

    /** Whether the stream can be replayed up to now. */
    public boolean isLive() {
        return life.isLive();
    }

    public List<RecordedProcess> activeMembers() {
        return members.stream().filter(RecordedProcess::isActive).toList();
    }

    /** Moves the published events into the stream, and notices a gap that an agent has declared. */
    public void drain() {
        int state = slot.state();
        SliceMerge.Result result = moveEvents();
        if (result != SliceMerge.Result.COMPLETE) {
            noteGap(result == SliceMerge.Result.NO_ROOM ? GapCause.BUFFER_FULL : GapCause.UNSUPPORTED);
        } else if ((isLive() && state != Abi.GROUP_RECORDING)
                || (life.state() instanceof GroupState.Starting && state != Abi.GROUP_GATHERING)) {
            noteGap(GapCause.fromAgent(slot.gapCause()));
        }
    }

    private SliceMerge.Result moveEvents() {
        return isLive() ? slices.drain(slot.latestSlice(), this::buffers, this::take) : SliceMerge.Result.COMPLETE;
    }

    private List<EventBuffer> buffers() {
        return members.stream()
                .filter(member -> !member.isJoining)
                .map(member -> member.buffer)
                .filter(Objects::nonNull)
                .toList();
    }

    private boolean take(EventBuffer buffer, int bytes) {
        if (!stream.hasRoomFor(bytes)) {
            return false;
        }
        stream.drain(buffer, bytes);
        service.counters.eventBytes += bytes;
        return true;
    }

    /** Adds an event of the recorder's. The token's holder must be waiting for the recorder, or gone. */
    public void append(byte[] event) {
        drain();
        if (isLive()) {
            stream.append(event);
        }
    }

    public void declareGap(GapCause cause) {
        moveEvents();
        noteGap(cause);
    }

    /** Lets every thread run free. */
    public void openGap() {
        members.forEach(member -> member.gate.open());
        slot.openGap();
    }

    /** Takes the token and closes every gate, if no thread runs any more. */
    public boolean bringToRest() {
        return slot.takeToken()
                && !hasUnknownMember()
                && activeMembers().stream().allMatch(member -> member.gate.close());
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
        buffers().forEach(EventBuffer::empty);
        slices.restart();
        slot.startAfresh(service.journal.segment());
    }

    /** Drains nothing. */
    public void noteGap(GapCause cause) {
        openGap();
        stream.flush();
        for (RecordedProcess member : members) {
            member.needsPatching = true;
            if (!member.pages.tracker().isExact() && service.options.tracksWrites()) {
                // Its introduction may be what went unanswered.
                member.askForTracker();
            }
        }
        List<Integer> pids = members.stream().map(member -> member.info.pid()).toList();
        Gap gap = new Gap(stream.id(), pids, cause.label(), System.nanoTime(), 0);
        LOG.debug("group {} of {} is interrupted by {} while {}", stream.id(), pids, cause.label(), life.state());
        if (life.interrupt(gap)) {
            service.journal.note(Note.of(gap));
            service.counters.gaps++;
            service.listener.gapBegan(cause);
        }
    }

    /** The recording will never resume, so this cause replaces that of an open gap, which may be its first symptom. */
    public void noteLastGap(GapCause cause) {
        life.relabelGap(cause.label()).ifPresent(gap -> {
            service.journal.note(Note.of(gap));
            service.listener.gapRelabelled(cause);
        });
        noteGap(cause);
    }

    /** After a checkpoint. */
    public void resume(boolean wasContinuous, long checkpointNs) {
        life.completeCheckpoint(wasContinuous, checkpointNs).ifPresent(gap -> service.journal.note(Note.of(gap)));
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
        if (isLive()) {
            slot.wantToken();
        }
    }
}

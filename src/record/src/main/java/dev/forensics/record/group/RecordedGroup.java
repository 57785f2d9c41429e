package dev.forensics.record.group;

import dev.forensics.agent.Abi;
import dev.forensics.record.api.GapCause;
import dev.forensics.record.arena.EventBuffer;
import dev.forensics.record.arena.GroupSlot;
import dev.forensics.record.arena.SliceMerge;
import dev.forensics.record.checkpoint.CheckpointJob;
import dev.forensics.record.memory.FileKey;
import dev.forensics.record.memory.SharedObject;
import dev.forensics.record.process.ForkDiscovery;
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
import org.jspecify.annotations.Nullable;

/** Processes that share writable memory, and so a token and an event stream. */
public final class RecordedGroup {
    private static final long FIRST_RETRY_NS = 20_000_000;
    private static final long LONGEST_RETRY_NS = 30_000_000_000L;

    public final GroupSlot slot;
    public final EventStream stream;
    final SliceMerge slices = new SliceMerge();
    public final List<RecordedProcess> members = new ArrayList<>();
    public final Map<FileKey, SharedObject> objects = new HashMap<>();

    @Nullable
    public CheckpointJob job;
    /** Why the group needs a checkpoint before the next periodic one. */
    @Nullable
    public String checkpointReason;
    /** Whether the stream can be replayed up to now. It cannot before the first checkpoint, or in a gap. */
    public boolean isLive;
    /** Whether memory has changed in a way that the stream does not show, so that no checkpoint can verify it. */
    public boolean isOutOfStep;

    /** Until its first checkpoint it runs as in a gap, but nothing is missing from the recording yet. */
    public boolean isBeingAttached;

    public final Set<FileKey> sharedAtAttach = new HashSet<>();

    public boolean wasMerged;
    public long nextAttemptNs;
    private final RecordedService service;
    private long retryNs = FIRST_RETRY_NS;
    private @Nullable Gap gap;

    RecordedGroup(RecordedService service, GroupSlot slot, int segment, boolean isLive) {
        this.service = service;
        this.slot = slot;
        this.stream = new EventStream(service.journal.writer(), slot.serial(), segment);
        this.isLive = isLive;
        this.nextAttemptNs = System.nanoTime();
    }

    public List<RecordedProcess> activeMembers() {
        return members.stream().filter(RecordedProcess::isActive).toList();
    }

    @Nullable
    public Gap gap() {
        return gap;
    }

    /** Moves the published events into the stream, and notices a gap that an agent has declared. */
    public void drain() {
        int state = slot.state();
        SliceMerge.Result result = moveEvents();
        if (result != SliceMerge.Result.COMPLETE) {
            noteGap(result == SliceMerge.Result.NO_ROOM ? GapCause.BUFFER_FULL : GapCause.UNSUPPORTED);
        } else if (isLive
                ? state != Abi.GROUP_RECORDING
                : state != Abi.GROUP_GATHERING && gap == null && !isBeingAttached) {
            noteGap(GapCause.fromAgent(slot.gapCause()));
        }
    }

    private SliceMerge.Result moveEvents() {
        return isLive ? slices.drain(slot.latestSlice(), this::buffers, this::take) : SliceMerge.Result.COMPLETE;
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
        service.eventBytes += bytes;
        return true;
    }

    /** Adds an event of the recorder's. The token's holder must be waiting for the recorder, or gone. */
    public void append(byte[] event) {
        drain();
        if (isLive) {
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
                && !ForkDiscovery.hasUnknownMember(service, this)
                && activeMembers().stream().allMatch(member -> member.gate.close());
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
        isLive = false;
        isBeingAttached = false;
        job = null;
        for (RecordedProcess member : members) {
            member.needsPatching = true;
            if (!member.pages.tracker().isExact() && service.options.tracksWrites()) {
                // Its introduction may be what went unanswered.
                member.askForTracker();
            }
        }
        nextAttemptNs = System.nanoTime() + retryNs;
        retryNs = Math.min(retryNs * 2, LONGEST_RETRY_NS);
        if (gap == null) {
            List<Integer> pids =
                    members.stream().map(member -> member.info.pid()).toList();
            describeGap(pids, cause, System.nanoTime());
            service.gaps++;
            service.listener.gapBegan(cause);
        }
    }

    /** The recording will never resume, so this cause replaces that of an open gap, which may be its first symptom. */
    public void noteLastGap(GapCause cause) {
        if (gap != null) {
            describeGap(gap.pids(), cause, gap.startNs());
            service.listener.gapRelabelled(cause);
        }
        noteGap(cause);
    }

    private void describeGap(List<Integer> pids, GapCause cause, long startNs) {
        gap = new Gap(stream.id(), pids, cause.label(), startNs, 0);
        service.journal.note(Note.of(gap));
    }

    /** After a checkpoint. */
    public void resume(boolean wasContinuous, long checkpointNs) {
        isLive = true;
        isBeingAttached = false;
        isOutOfStep = false;
        checkpointReason = null;
        job = null;
        // Only a recording that has lasted from one checkpoint to the next has shown that it can keep up.
        retryNs = wasContinuous ? FIRST_RETRY_NS : retryNs;
        if (gap != null) {
            service.journal.note(Note.of(new Gap(gap.stream(), gap.pids(), gap.cause(), gap.startNs(), checkpointNs)));
            gap = null;
        }
    }

    /** Whether a member that is stopped, or gone into an exec, would keep the others waiting for a checkpoint. */
    public boolean cannotComeToRest() {
        return activeMembers().stream()
                .filter(member -> member.gate.hasRunners())
                .anyMatch(member -> member.isStopped() || !member.agent.isPresent());
    }

    /** No thread takes the token until the checkpoint is done. */
    public void requireCheckpoint(String reason) {
        checkpointReason = reason;
        if (isLive) {
            slot.wantToken();
        }
    }
}

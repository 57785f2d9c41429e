package dev.forensics.record.group;

import dev.forensics.linux.log.Log;
import dev.forensics.record.api.RecorderListener;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.record.arena.Arena;
import dev.forensics.record.arena.GroupSlot;
import dev.forensics.record.arena.OutputRing;
import dev.forensics.record.memory.FileKey;
import dev.forensics.record.memory.MappedFiles;
import dev.forensics.record.memory.SharedObject;
import dev.forensics.record.ring.Journal;
import dev.forensics.trace.manifest.Manifest.End;
import dev.forensics.trace.manifest.Note;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.slf4j.Logger;

/** The processes and groups of one service, and where they are recorded to. Only the service's own thread touches it. */
public final class RecordedService implements AutoCloseable {
    private static final Logger LOG = Log.of(RecordedService.class);
    /** An outside change loses the events of at most about this long. */
    private static final long CLEARING_INTERVAL_NS = 100_000_000;

    private static final int TIME_PER_CLEARING = 200;

    public final RecordingOptions options;
    public final RecorderListener listener;
    public final Journal journal;
    public final Arena arena;
    public final MappedFiles files;
    /** By slot. */
    public final Map<Integer, RecordedProcess> processes = new LinkedHashMap<>();
    /** By slot. */
    public final Map<Integer, RecordedGroup> groups = new LinkedHashMap<>();

    /** Any thread may change this. */
    public final AtomicInteger attachesUnderWay = new AtomicInteger();

    public final ServiceCounters counters = new ServiceCounters();
    public final ModeLedger ledger;

    /** Until then groups in a gap stay there. */
    public long suspendedUntilNs = System.nanoTime();

    private long nextClearingNs = System.nanoTime();

    public RecordedService(RecordingOptions options, RecorderListener listener, Journal journal, Arena arena) {
        this.options = options;
        this.listener = listener;
        this.journal = journal;
        this.arena = arena;
        this.files = new MappedFiles(journal);
        this.ledger = new ModeLedger(options.window());
        publishBudget();
    }

    /** It is in the arena, so that it also reaches agents that an earlier recorder has injected. */
    public void publishBudget() {
        arena.setDelayBudget(
                options.mode() == RecordingMode.AUTO ? options.tokenWaitBudget() : Double.POSITIVE_INFINITY);
    }

    /** After a buffer has been emptied or closed. */
    void recountBudgetedBlocks() {
        arena.setBudgetedBlocks(processes.values().stream()
                .mapToInt(process -> process.buffer == null ? 0 : process.buffer.budgetedBlocks())
                .sum());
    }

    public List<RecordedProcess> allProcesses() {
        return new ArrayList<>(processes.values());
    }

    public List<RecordedGroup> allGroups() {
        return new ArrayList<>(groups.values());
    }

    public RecordedGroup addGroup(GroupSlot slot, int segment, GroupState first) {
        RecordedGroup group = new RecordedGroup(this, slot, segment, first);
        groups.put(slot.index(), group);
        return group;
    }

    public void add(RecordedProcess process) {
        processes.put(process.slot.index(), process);
        process.group.members.add(process);
        process.group.stretches.noteMember(process);
        LOG.debug("process {} ({}) joins group {}", process.pid, process.info.executable(), process.group.stream.id());
        journal.note(Note.of(process.info));
    }

    public void drainAll() {
        arena.draining(() -> allGroups().forEach(RecordedGroup::drain));
        long nowNs = System.nanoTime();
        groups.values().forEach(group -> group.loneRuns.tend(nowNs));
        if (nowNs - nextClearingNs >= 0) {
            clearEvents(nowNs);
        }
        if (options.watchesOutput()) {
            processes.values().forEach(process -> passOutputOn(process, false));
        }
    }

    private void clearEvents(long drainedNs) {
        for (RecordedGroup group : allGroups()) {
            if (group.stream.hasUnclearedEvents() && group.outside.areSettled(group.outside.watches(), drainedNs)) {
                group.clearEvents(drainedNs);
            }
        }
        long workNs = System.nanoTime() - drainedNs;
        nextClearingNs = drainedNs
                + Math.max(CLEARING_INTERVAL_NS, Math.min(TIME_PER_CLEARING * workNs, 5 * CLEARING_INTERVAL_NS));
    }

    /** At the start of a segment. */
    public void dropUnusedFiles() {
        files.dropUnusedBefore(firstOpenSegment());
        files.watches.retain(groups.values().stream()
                .flatMap(group -> group.outside.watches().stream())
                .collect(Collectors.toSet()));
    }

    private void passOutputOn(RecordedProcess process, boolean hasEnded) {
        if (process.buffer != null && process.buffer.output.hasUnread()) {
            OutputRing.Taken taken = process.buffer.output.take(process.info.serial(), hasEnded, System.nanoTime());
            listener.wroteOutput(taken.pieces(), taken.lacksSome());
        }
    }

    /** The oldest segment that some group still writes to. */
    public int firstOpenSegment() {
        return groups.values().stream()
                .filter(RecordedGroup::isExact)
                .mapToInt(group -> group.stream.segment())
                .min()
                .orElse(journal.segment());
    }

    /** A group that is not exact has reported no mappings, and only marks the members that share any. */
    public Optional<RecordedGroup> otherOwnerOf(FileKey object, RecordedGroup asking) {
        arena.watchFile(object.inode());
        return groups.values().stream()
                .filter(group -> !group.equals(asking))
                .filter(group -> group.objects.containsKey(object) || group.mayShareUnreported())
                .filter(group -> group.activeMembers().stream()
                        .anyMatch(member -> member.maps().stream()
                                .anyMatch(entry -> entry.shared()
                                        && (entry.isWritable() || group.objects.containsKey(object))
                                        && files.keyOf(member.pid, entry).equals(object))))
                .findFirst();
    }

    /** Tells the agents about every file whose content is mapped and might be written through a descriptor. */
    public void watchFiles() {
        List<Long> inodes = new ArrayList<>(files.dataFileInodes());
        groups.values().forEach(group -> group.objects.keySet().forEach(key -> inodes.add(key.inode())));
        // An unmapped file is watched until a group's next checkpoint, and an unreported write would be an outsider's.
        groups.values().stream()
                .flatMap(group -> group.outside.watches().stream())
                .filter(watch -> !watch.isCode())
                .forEach(watch -> inodes.add(watch.inode()));
        arena.watchFiles(inodes);
    }

    /**
     * Two groups have come to share memory. All of {@code joining} must be at rest; its threads next run under the other
     * group's token, after a checkpoint that takes them in.
     */
    public void merge(RecordedGroup joining, RecordedGroup host) {
        LOG.debug("group {} shares memory with group {}, and joins it", joining.stream.id(), host.stream.id());
        joining.drain();
        joining.finish();
        joining.life.merge(System.nanoTime());
        host.requireCheckpoint(CheckpointReason.SHARED_MEMORY);
        for (RecordedProcess member : joining.members) {
            member.gate.open();
            member.isJoining = true;
            member.views.markOutdated();
            member.group = host;
            member.slot.moveTo(host.slot);
            host.members.add(member);
            host.stretches.noteMember(member);
        }
        joining.members.clear();
        joining.objects.forEach((key, object) -> {
            object.startOver();
            host.objects.putIfAbsent(key, object);
        });
        joining.objects.clear();
        joining.slot.releaseToken();
    }

    public void reportEnd(RecordedProcess process, End end) {
        if (!process.isEndReported) {
            LOG.debug("process {} ends: {}", process.pid, end);
            process.group.beforeMemberGoes.accept(process);
            process.isEndReported = true;
            process.info = process.info.ended(end);
            process.group.flush(List.of(process));
            journal.note(Note.of(process.info));
            listener.processEnded(process.info);
        }
    }

    /** No thread of the process may be able to touch the arena any more. */
    public void remove(RecordedProcess process) {
        RecordedGroup group = process.group;
        group.beforeMemberGoes.accept(process);
        group.drain();
        if (group.stream.hasUnclearedEvents()) {
            group.clearEvents();
        }
        group.observed.drainWhole(process);
        passOutputOn(process, true);
        group.slot.freeTokenOf(process.slot);
        group.members.remove(process);
        processes.remove(process.slot.index());
        counters.eventsOfEnded += process.slot.events() - process.eventsAtStart;
        counters.trappedCallsOfEnded += process.slot.trappedCalls();
        boolean hadBudgetedBlocks = process.buffer != null && process.buffer.budgetedBlocks() != 0;
        process.close();
        process.slot.free();
        if (hadBudgetedBlocks) {
            recountBudgetedBlocks();
        }
    }

    public void removeGroup(RecordedGroup group) {
        group.finish();
        ledger.countRuns(List.of(group));
        group.objects.values().forEach(SharedObject::startOver);
        group.life.abandonCheckpoint();
        groups.remove(group.slot.index());
        group.slot.free();
    }

    @Override
    public void close() {
        processes.values().forEach(RecordedProcess::close);
        files.close();
    }
}

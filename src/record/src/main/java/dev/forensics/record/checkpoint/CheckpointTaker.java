package dev.forensics.record.checkpoint;

import dev.forensics.agent.Abi;
import dev.forensics.linux.log.Log;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.checkpoint.CheckpointStore.Pause;
import dev.forensics.record.checkpoint.GroupMappings.Layout;
import dev.forensics.record.group.GroupState;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.memory.FileKey;
import dev.forensics.record.process.Departure;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * The pause of one checkpoint. It reads the threads first. If the rest can be had in time, the checkpoint is of one
 * instant, and may be exact. If not, the group goes on observed, and {@link CopyBehind} gets the rest.
 */
final class CheckpointTaker {
    private static final Logger LOG = Log.of(CheckpointTaker.class);
    /** An observed checkpoint is worth no longer a pause than this takes. */
    static final long MOST_OBSERVED_BYTES = 4 << 20;

    /** What piles up in a pause keeps all threads busy for a while, which is no sign of a parallel phase. */
    private static final int BACKLOG_PER_PAUSE = 2;

    private static final long LONGEST_BACKLOG_NS = 50_000_000;

    private final RecordedService service;
    private final RecordedGroup group;
    private final PauseClock clock;
    private final CopyAhead ahead;
    private final Labels labels;
    private final long startNs = System.nanoTime();
    private final Map<RecordedProcess, StoppedThreads> stopped = new LinkedHashMap<>();
    private final Map<RecordedProcess, Layout> surveyed = new LinkedHashMap<>();
    private final Map<RecordedProcess, List<MapsEntry>> maps = new LinkedHashMap<>();
    /** Read just before a pause that will be blurred anyway, so that it has time for hundreds of processes. */
    private final Map<RecordedProcess, List<MapsEntry>> earlyMaps;

    private @Nullable ObserveReason failure;

    CheckpointTaker(
            RecordedService service,
            RecordedGroup group,
            PauseClock clock,
            CopyAhead ahead,
            Labels labels,
            Map<RecordedProcess, List<MapsEntry>> earlyMaps) {
        this.earlyMaps = earlyMaps;
        this.service = service;
        this.group = group;
        this.clock = clock;
        this.ahead = ahead;
        this.labels = labels;
    }

    /** Why the checkpoint is not exact, although it was meant to be. */
    Optional<ObserveReason> failure() {
        return Optional.ofNullable(failure);
    }

    /** For a group at rest. With {@code isSmall}, even an observed checkpoint is tried in the pause. */
    Optional<CopyBehind> take(boolean wantsExactness, boolean isSmall) {
        group.drain();
        if (!group.life.isCheckpointing() || Departure.begin(service, group)) {
            return Optional.empty();
        }
        if (group.activeMembers().isEmpty()) {
            group.life.abandonCheckpoint();
            group.endRest();
            return Optional.empty();
        }
        if (!readThreads(true)) {
            failure = wantsExactness ? ObserveReason.LONG_PAUSE : null;
            return blur(new GroupMappings(service, group, maps), true);
        }
        GroupMappings mappings = new GroupMappings(service, group, maps);
        boolean isHandedOver = false;
        try {
            if (joinsAnotherGroup(mappings) || takeWhole(mappings, wantsExactness, isSmall)) {
                return Optional.empty();
            }
            Optional<CopyBehind> behind = blur(mappings, true);
            isHandedOver = behind.isPresent();
            return behind;
        } finally {
            if (!isHandedOver) {
                mappings.close();
            }
        }
    }

    /** For a group that has not come to rest. Threads that run are left out, since their registers are not known. */
    Optional<CopyBehind> takeStopped(ObserveReason why) {
        failure = why;
        group.activeMembers().forEach(member -> member.gate.close());
        readThreads(false);
        return blur(new GroupMappings(service, group, maps), false);
    }

    /** False if there was no time for all members. Crashed ones come first, and there is always time for those. */
    private boolean readThreads(boolean isAtRest) {
        for (RecordedProcess member : group.activeMembers().stream()
                .sorted(Comparator.comparing(member -> !member.awaitsFinalCheckpoint()))
                .toList()) {
            if (!maps.isEmpty() && !member.awaitsFinalCheckpoint() && clock.isUp()) {
                return false;
            }
            List<MapsEntry> early = member.awaitsFinalCheckpoint() ? null : earlyMaps.get(member);
            List<MapsEntry> entries = early != null ? early : member.maps();
            maps.put(member, entries);
            StoppedThreads.of(member, entries, isAtRest).ifPresent(threads -> stopped.put(member, threads));
        }
        return true;
    }

    /** Mappings are only reported while a group is exact, so groups may have come to share memory unnoticed. */
    private boolean joinsAnotherGroup(GroupMappings mappings) {
        for (FileKey key : mappings.sharedKeys(any -> !group.isExact())) {
            Optional<RecordedGroup> owner = service.otherOwnerOf(key, group);
            if (owner.isPresent()) {
                owner.get().life.fallOutOfStep();
                service.merge(group, owner.get());
                return true;
            }
        }
        return false;
    }

    /** False if the checkpoint cannot be of one instant. */
    private boolean takeWhole(GroupMappings mappings, boolean wantsExactness, boolean isSmall) {
        ExactStart start = new ExactStart(service, group, mappings);
        failure = wantsExactness ? start.prepare(clock).orElse(null) : null;
        boolean isExact = wantsExactness && failure == null;
        if (!isExact) {
            start.rewriteClocks();
        }
        if (!isExact && !isSmall) {
            return false;
        }
        if (!survey(mappings)
                || (isExact && mappings.lacksSomeShared())
                || !copy(mappings, isExact)
                || (isExact && !copyLentMemory())) {
            failure = isExact ? ObserveReason.LONG_PAUSE : failure;
            return false;
        }
        boolean isContinuous = isExact && group.life.isContinuous();
        CheckpointStore store = new CheckpointStore(service, group, labels);
        surveyed.forEach((member, layout) -> {
            member.setSharesMemory(mappings.sharesMemory(layout));
            group.loneRuns.reviewViews(member, layout.mappings());

            StoppedThreads read = stopped.get(member);
            store.add(
                    member,
                    layout.mappings(),
                    member.pages.complete(),
                    read != null ? read.threads() : member.agent.threads(),
                    member.slot.events());
        });
        mappings.watchFiles();
        if (maps.keySet().stream().anyMatch(member -> !member.agent.isPresent())) {
            // One was killed meanwhile. The attempt is repeated once it has been removed.
            return true;
        }
        if (isExact && !clearEvents(mappings)) {
            failure = group.outside.reason();
            return false;
        }
        String reason = group.life.checkpointReason(isExact).label();
        if (!(isExact ? release(Abi.GROUP_EXACT) : releaseObserved(true))) {
            failure = wantsExactness ? ObserveReason.RECORDER_SILENT : null;
            return false;
        }
        Pause pause = new Pause(startNs, System.nanoTime() - startNs, reason, isContinuous, !isExact);
        store.write(
                pause,
                mappings.shared.values().stream()
                        .map(one -> one.object().image())
                        .toList(),
                0,
                0);
        group.resume(isExact ? new GroupState.Exact(true) : observed(), startNs, pause.lengthNs());
        group.life.noteStored();
        maps.keySet().forEach(store::answer);
        service.listener.checkpointTaken(pause.lengthNs());
        return true;
    }

    /** After the last page has been read, since an outside process does not pause. */
    private boolean clearEvents(GroupMappings mappings) {
        group.drain();
        if (!group.outside.isClear()) {
            group.stream.cut();
            return false;
        }
        group.stream.noteCleared();
        group.outside.keepOnly(
                mappings.watches(),
                group.life.isAtExec()
                        ? service.files.watches.plannedFor(
                                group.members.get(0).info.executable())
                        : Set.of());
        return true;
    }

    private boolean survey(GroupMappings mappings) {
        mappings.openSharedObjects(true);
        mappings.dropUnmappedObjects();
        mappings.shared.keySet().forEach(key -> service.files.noteOwnWrite(key.inode()));
        ahead.findStaleSharedPages(mappings);
        for (Map.Entry<RecordedProcess, List<MapsEntry>> entry : maps.entrySet()) {
            if (clock.isUp() || !clock.mightRead(staleBytes(mappings))) {
                return false;
            }
            Layout layout = mappings.layoutOf(entry.getKey());
            if (group.life.isAtExec()) {
                entry.getKey().pages.surveyNewProgram(layout.sourceless());
            } else {
                entry.getKey().pages.survey(entry.getValue(), layout.sourceless(), layout.privateFiles());
            }
            surveyed.put(entry.getKey(), layout);
        }
        return true;
    }

    private long staleBytes(GroupMappings mappings) {
        return mappings.staleSharedBytes()
                + surveyed.keySet().stream()
                        .mapToLong(member -> member.pages.staleBytes())
                        .sum();
    }

    private boolean copy(GroupMappings mappings, boolean isExact) {
        long bytes = staleBytes(mappings);
        LOG.trace("{} bytes are left for the pause after {} ns", bytes, System.nanoTime() - startNs);
        if (!clock.mightRead(bytes) || (!isExact && bytes > 2 * MOST_OBSERVED_BYTES)) {
            return false;
        }
        while (mappings.staleSharedBytes() > 0) {
            if (!awaitRoom()) {
                return false;
            }
            mappings.compareSomeShared();
        }
        for (RecordedProcess member : maps.keySet()) {
            for (boolean isThere = true; isThere && member.pages.staleBytes() > 0; isThere = member.pages.copySome()) {
                if (!awaitRoom()) {
                    return false;
                }
            }
        }
        return true;
    }

    /** Where the stream cannot be given what the kernel has written, replay goes on from the checkpoint. */
    private boolean copyLentMemory() {
        for (Map.Entry<RecordedProcess, List<MapsEntry>> entry : maps.entrySet()) {
            RecordedProcess member = entry.getKey();
            if (!member.rings.exist()) {
                continue;
            }
            LentMemory lent = new LentMemory(member, entry.getValue());
            boolean isLogged = group.life.isContinuous() && lent.canBeLogged(clock);
            if (!(isLogged ? lent.copyAndLog(this::awaitRoom) : lent.copy(this::awaitRoom))) {
                return false;
            }
            if (!isLogged || member.rings.mayHaveUnknownChanges()) {
                group.life.fallOutOfStep();
            }
        }
        return true;
    }

    private boolean awaitRoom() {
        return clock.await(() -> service.journal.writer().canTakeAtOnce(CopyPace.BATCH_BYTES));
    }

    private GroupState.Observed observed() {
        return new GroupState.Observed(failure().orElse(ObserveReason.TOKEN_BUDGET));
    }

    /** False if an agent lost patience first, so that what was read may be torn. */
    private boolean release(int nextState) {
        group.drain();
        if (!group.life.isCheckpointing() || group.isRestBroken()) {
            return false;
        }
        group.startAfresh();
        if (nextState == Abi.GROUP_EXACT && group.life.isAtExec()) {
            group.members.forEach(member -> service.files
                    .planOf(member.info.executable())
                    .handOver(member.memory, group.slot, service.arena.watchedGeneration()));
        }
        group.slot.excuseDelay(Math.min(BACKLOG_PER_PAUSE * (System.nanoTime() - startNs), LONGEST_BACKLOG_NS));
        if (!group.slot.changeState(group.isExact() ? Abi.GROUP_EXACT : Abi.GROUP_GATHERING, nextState)) {
            return false;
        }
        group.endRest();
        return true;
    }

    /** The group runs free afterwards in any case. True if it was at rest until now. */
    private boolean releaseObserved(boolean cameToRest) {
        group.drain();
        if (!group.isExact()) {
            boolean isWhole = cameToRest && release(Abi.GROUP_OBSERVED);
            if (!isWhole) {
                group.letRunFree();
            }
            return isWhole;
        }
        boolean isWhole = cameToRest && !group.isRestBroken();
        if (isWhole) {
            ExactStart.logEnds(group);
        }
        group.observeFrom(observed().reason(), cameToRest ? startNs : System.nanoTime());
        return isWhole;
    }

    private Optional<CopyBehind> blur(GroupMappings mappings, boolean cameToRest) {
        if (stopped.isEmpty()) {
            group.observe(failure().orElse(ObserveReason.RECORDER_SILENT));
            group.activeMembers().forEach(new CheckpointStore(service, group, labels)::findCrashSite);
            return Optional.empty();
        }
        String reason = group.life.checkpointReason(false).label();
        List<RecordedProcess> unread = group.activeMembers().stream()
                .filter(member -> !stopped.containsKey(member))
                .toList();
        boolean hasRunners = !group.activeMembers().stream().allMatch(RecordedProcess::awaitsFinalCheckpoint);
        surveyed.keySet().forEach(member -> member.pages.expectWrites());
        boolean wasExact = group.isExact();
        releaseObserved(cameToRest);
        long timeNs = wasExact && !cameToRest ? System.nanoTime() : startNs;
        Pause pause = new Pause(timeNs, System.nanoTime() - startNs, reason, false, true);
        group.resume(observed(), timeNs, pause.lengthNs());
        group.life.beginCheckpoint();
        if (mappings.shared.isEmpty()) {
            mappings.openSharedObjects(true);
            mappings.shared.keySet().forEach(key -> service.files.noteOwnWrite(key.inode()));
        }
        if (maps.size() == group.activeMembers().size()) {
            mappings.dropUnmappedObjects();
        }
        return Optional.of(new CopyBehind(
                service,
                mappings,
                new CheckpointStore(service, group, labels),
                pause,
                new CopyBehind.Remains(stopped, unread, surveyed.keySet(), hasRunners)));
    }
}

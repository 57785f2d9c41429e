package dev.forensics.record.checkpoint;

import dev.forensics.agent.Abi;
import dev.forensics.linux.log.Log;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.arena.Mailbox.Request;
import dev.forensics.record.change.CodeChanges;
import dev.forensics.record.change.FileWrites;
import dev.forensics.record.change.MappingChanges;
import dev.forensics.record.group.GroupState;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.memory.FileKey;
import dev.forensics.record.memory.MappedFile;
import dev.forensics.record.memory.SharedObject;
import dev.forensics.record.probe.ReplacedReturns;
import dev.forensics.record.process.Departure;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.checkpoint.Checkpoint.SharedImage;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ProcessImage;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.event.EventCodec;
import dev.forensics.trace.manifest.Manifest.CheckpointInfo;
import dev.forensics.trace.manifest.Manifest.Position;
import dev.forensics.trace.manifest.Note;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;

/** Takes one checkpoint of a group that is at rest, and lets it go on. */
final class CheckpointTaker {
    private static final Logger LOG = Log.of(CheckpointTaker.class);
    private final RecordedService service;
    private final RecordedGroup group;
    private final Map<RecordedProcess, List<MapsEntry>> maps = new LinkedHashMap<>();
    private final Map<FileKey, List<SharedObject.View>> views = new LinkedHashMap<>();
    private final Set<MappedFile> checkedFiles = new HashSet<>();

    CheckpointTaker(RecordedService service, RecordedGroup group) {
        this.service = service;
        this.group = group;
    }

    /** Does, while the group still runs, the slow things that need not be exact: scanning code and a first copy. */
    void prepare() {
        readMaps();
        maps.forEach((member, entries) -> entries.stream()
                .filter(entry -> member.needsPatching && entry.isExecutable())
                .forEach(entry -> service.files.find(member.pid, entry, -1).ifPresent(MappedFile::code)));
        maps.forEach((member, entries) -> {
            entries.forEach(entry -> keyOf(member, entry));
            if (member.needsPatching && member.pages.tracker().hasGuardRegions()) {
                member.agent.setLocal(Abi.LOCAL_AT_HAS_GUARD_REGIONS, 1);
            }
            member.pages.beginCheckpoint(entries, service.options.waitsForRecorder());
        });
        // A live group's new mapping is left to its agent's report, which may be on its way.
        if (!group.isExact()) {
            views.forEach((key, mappings) -> objectFor(key).capture(mappings));
        }
    }

    private void readMaps() {
        group.activeMembers().forEach(member -> maps.put(member, member.maps()));
        maps.forEach((member, entries) -> member.probedCode.survey(entries, service.files));
        Set<FileKey> writable = new HashSet<>(group.objects.keySet());
        maps.forEach((member, entries) -> entries.stream()
                .filter(MappingChanges::isSharedObject)
                .forEach(entry -> writable.add(keyOf(member, entry))));
        maps.forEach((member, entries) -> entries.stream()
                .filter(entry -> entry.shared() && writable.contains(keyOf(member, entry)))
                .forEach(entry -> views.computeIfAbsent(keyOf(member, entry), key -> new ArrayList<>())
                        .add(new SharedObject.View(member.pid, member.memory, entry))));
    }

    private FileKey keyOf(RecordedProcess member, MapsEntry entry) {
        return service.files.keyOf(member.pid, entry);
    }

    private SharedObject objectFor(FileKey key) {
        return group.objects.computeIfAbsent(key, unused -> new SharedObject(service.journal));
    }

    void take(Labels labels) {
        long startNs = System.nanoTime();
        group.drain();
        if (!group.life.isCheckpointing()) {
            return;
        }
        readMaps();
        if (Departure.begin(service, group) || joinsAnotherGroup()) {
            return;
        }
        if (maps.isEmpty()) {
            group.life.abandonCheckpoint();
            group.endRest();
            return;
        }
        GroupState next = nextState();
        boolean staysExact = next instanceof GroupState.Exact;
        if (group.isExact() && next instanceof GroupState.Observed observed) {
            group.observe(observed.reason());
            return;
        }
        boolean isContinuous = group.life.isContinuous();
        // An observed group's own clock reads need the vDSO's rewrite too. Its other code can wait.
        if (staysExact
                ? maps.keySet().stream().anyMatch(CheckpointTaker::isInProbe) || !patchNewCode(true)
                : !patchNewCode(false) && group.isRestBroken()) {
            group.observe(
                    group.slot.state() == Abi.GROUP_OBSERVED
                            ? ObserveReason.RECORDER_SILENT
                            : ObserveReason.UNSUPPORTED);
            return;
        }
        if (group.isExact() && group.slot.isLastThreadAtCall()) {
            group.append(EventCodec.encodeReach());
        }
        group.objects.keySet().forEach(key -> service.files.noteOwnWrite(key.inode()));
        if (group.isExact()) {
            maps.forEach((member, entries) -> FileWrites.logPrivateViews(service, member, entries));
        }
        maps.forEach(this::logReplacedReturns);
        List<SharedImage> objects = captureObjects();
        List<ProcessImage> images = new ArrayList<>();
        maps.forEach((member, entries) -> images.add(capture(member, entries)));
        if (service.files.takeNewDataFiles() || !objects.isEmpty()) {
            service.watchFiles();
        }
        if (maps.keySet().stream().anyMatch(member -> !member.agent.isPresent())) {
            // One was killed meanwhile. The attempt is repeated once it has been removed.
            return;
        }
        if (release(staysExact)) {
            store(
                    new Checkpoint(service.journal.nextId(), startNs, isContinuous, images, objects),
                    System.nanoTime() - startNs,
                    labels,
                    next);
        } else {
            group.observe(ObserveReason.RECORDER_SILENT);
        }
    }

    private GroupState nextState() {
        long nowNs = System.nanoTime();
        if (!group.wantsExactness(nowNs)) {
            return new GroupState.Observed(ObserveReason.TOKEN_BUDGET);
        }
        Optional<ObserveReason> obstacle = group.obstacleToExactness();
        obstacle.ifPresent(reason -> group.life.failToReturn(nowNs));
        return obstacle.<GroupState>map(GroupState.Observed::new).orElse(new GroupState.Exact(true));
    }

    /** Mappings are only reported while a group is exact, so groups may have come to share memory unnoticed. */
    private boolean joinsAnotherGroup() {
        Set<FileKey> shared = new LinkedHashSet<>();
        if (!group.isExact()) {
            maps.forEach((member, entries) ->
                    entries.stream().filter(MapsEntry::shared).forEach(entry -> shared.add(keyOf(member, entry))));
        }
        for (FileKey key : shared) {
            Optional<RecordedGroup> owner = service.otherOwnerOf(key, group);
            if (owner.isPresent()) {
                owner.get().life.fallOutOfStep();
                service.merge(group, owner.get());
                return true;
            }
        }
        return false;
    }

    private static boolean isInProbe(RecordedProcess member) {
        return member.probeMappings.stream()
                .anyMatch(entry -> member.agent.threads().stream()
                        .anyMatch(thread -> entry.contains(thread.registers().pc())));
    }

    private void logReplacedReturns(RecordedProcess member, List<MapsEntry> entries) {
        ReplacedReturns.in(member.memory, entries, member.probeMappings).stream()
                .flatMap(returns -> returns.announce().stream())
                .forEach(slot -> group.append(
                        EventCodec.encodePatch(member.info.serial(), slot, member.memory.read(slot, Long.BYTES))));
    }

    private boolean patchNewCode(boolean setsTraps) {
        return maps.entrySet().stream()
                .filter(entry -> entry.getKey().needsPatching)
                .allMatch(entry -> CodeChanges.patchAll(service, entry.getKey(), entry.getValue(), setsTraps));
    }

    private List<SharedImage> captureObjects() {
        group.objects.entrySet().removeIf(entry -> {
            boolean isUnmapped = !views.containsKey(entry.getKey());
            if (isUnmapped) {
                entry.getValue().startOver();
            }
            return isUnmapped;
        });
        return views.entrySet().stream()
                .map(entry -> objectFor(entry.getKey()).capture(entry.getValue()))
                .toList();
    }

    private ProcessImage capture(RecordedProcess member, List<MapsEntry> entries) {
        List<Mapping> mappings = new ArrayList<>();
        RangeSet.Builder sourceless = new RangeSet.Builder();
        RangeSet.Builder privateFiles = new RangeSet.Builder();
        for (MapsEntry entry : entries) {
            Mapping mapping = describe(member, entry);
            mappings.add(mapping);
            if (entry.isVdso() || (entry.isFile() && mapping.kind() == Mapping.Kind.ANONYMOUS)) {
                sourceless.add(entry.start(), entry.end());
            } else if (mapping.kind() == Mapping.Kind.FILE && entry.isWritable()) {
                privateFiles.add(entry.start(), entry.end());
            }
        }
        member.setSharesMemory(mappings.stream().anyMatch(mapping -> mapping.kind() == Mapping.Kind.SHARED)
                || checkedFiles.stream().anyMatch(MappedFile::isWritableByService));
        RangeSet stored =
                member.withoutProbeMappings(member.pages.complete(entries, sourceless.build(), privateFiles.build()));
        List<ThreadImage> threads = member.agent.threads();
        return new ProcessImage(
                member.info.serial(),
                member.info.pid(),
                member.pages.space(),
                member.slot.events(),
                mappings,
                stored,
                threads,
                member.info.executable(),
                member.auxiliaryVector,
                member.agent.trampolineAreas(),
                Map.of());
    }

    private Mapping describe(RecordedProcess member, MapsEntry entry) {
        if (entry.shared() && views.containsKey(keyOf(member, entry))) {
            return objectFor(keyOf(member, entry)).describe(entry);
        }
        Optional<MappedFile> file = service.files.find(member.pid, entry, -1);
        if (file.isPresent()) {
            if (checkedFiles.add(file.get())) {
                service.files.checkUnchanged(file.get(), entry);
            }
            return service.files.describe(file.get(), entry, service.journal.segment());
        }
        return MappingChanges.withoutSource(entry);
    }

    /** False if an agent lost patience first, so that what was read may be torn. */
    private boolean release(boolean becomesExact) {
        group.drain();
        if (!group.life.isCheckpointing() || group.isRestBroken()) {
            return false;
        }
        group.startAfresh();
        if (!group.slot.changeState(
                group.isExact() ? Abi.GROUP_EXACT : Abi.GROUP_GATHERING,
                becomesExact ? Abi.GROUP_EXACT : Abi.GROUP_OBSERVED)) {
            return false;
        }
        group.endRest();
        return true;
    }

    private void store(Checkpoint checkpoint, long pauseNs, Labels labels, GroupState next) {
        boolean isObserved = next instanceof GroupState.Observed;
        List<ProcessImage> labelled = new ArrayList<>();
        List<Position> positions = new ArrayList<>();
        String reason = group.life.checkpointReason(!isObserved).label();
        for (RecordedProcess member : maps.keySet()) {
            ProcessImage image = checkpoint.processes().get(labelled.size());
            labelled.add(labels.add(member, image));
            positions.add(new Position(image.serial(), image.pid(), image.events()));
            Request parked = member.parkedRequest;
            member.parkedRequest = null;
            if (parked != null) {
                member.mailbox.answer(parked, Abi.ANSWER_DONE, 0);
            }
        }
        Checkpoint complete = new Checkpoint(
                checkpoint.id(), checkpoint.timeNs(), checkpoint.continuous(), labelled, checkpoint.sharedObjects());
        if (group.stream.segment() < service.journal.segment() && complete.continuous()) {
            service.journal.noteSegmentEntered(complete.timeNs());
        }
        group.stream.appendCheckpoint(service.journal.segment(), complete.encode());
        service.journal.note(Note.of(new CheckpointInfo(
                complete.id(), group.stream.id(), complete.timeNs(), reason, pauseNs, positions, isObserved, 0)));
        LOG.debug("group {} has its {} checkpoint after a pause of {} ns", group.stream.id(), reason, pauseNs);
        group.resume(next, complete.timeNs(), pauseNs);
        service.counters.checkpoints++;
        service.listener.checkpointTaken(pauseNs);
    }
}

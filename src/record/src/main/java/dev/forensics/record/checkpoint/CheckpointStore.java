package dev.forensics.record.checkpoint;

import dev.forensics.agent.Abi;
import dev.forensics.linux.log.Log;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.arena.Mailbox.Request;
import dev.forensics.record.crash.CrashSites;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.checkpoint.Checkpoint.SharedImage;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ProcessImage;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.manifest.Manifest.CheckpointInfo;
import dev.forensics.trace.manifest.Manifest.Position;
import dev.forensics.trace.manifest.Note;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;

/** Puts one checkpoint together, and writes it once the ring has its pages. */
final class CheckpointStore {
    private static final Logger LOG = Log.of(CheckpointStore.class);

    private final RecordedService service;
    private final RecordedGroup group;
    private final Labels labels;
    private final Map<RecordedProcess, ProcessImage> images = new LinkedHashMap<>();

    /** A pause that has ended. */
    record Pause(long startNs, long lengthNs, String reason, boolean isContinuous, boolean isObserved) {}

    CheckpointStore(RecordedService service, RecordedGroup group, Labels labels) {
        this.service = service;
        this.group = group;
        this.labels = labels;
    }

    void add(RecordedProcess member, List<Mapping> mappings, RangeSet pages, List<ThreadImage> threads, long events) {
        images.put(
                member,
                new ProcessImage(
                        member.info.serial(),
                        member.info.pid(),
                        member.pages.space(),
                        events,
                        mappings,
                        member.withoutProbeMappings(pages),
                        threads,
                        member.info.executable(),
                        member.auxiliaryVector,
                        member.agent.trampolineAreas(),
                        Map.of()));
    }

    void write(Pause pause, List<SharedImage> objects, long blurNs, int missingThreads) {
        List<ProcessImage> labelled = images.entrySet().stream()
                .map(entry -> labels.add(entry.getKey(), entry.getValue()))
                .toList();
        List<Position> positions = labelled.stream()
                .map(image -> new Position(image.serial(), image.pid(), image.events()))
                .toList();
        Checkpoint checkpoint =
                new Checkpoint(service.journal.nextId(), pause.startNs, pause.isContinuous, labelled, objects);
        if (group.stream.segment() < service.journal.segment() && pause.isContinuous) {
            service.journal.noteSegmentEntered(pause.startNs);
        }
        group.stream.appendCheckpoint(service.journal.segment(), checkpoint.encode());
        service.journal.note(Note.of(new CheckpointInfo(
                checkpoint.id(),
                group.stream.id(),
                pause.startNs,
                pause.reason,
                pause.lengthNs,
                positions,
                pause.isObserved,
                blurNs,
                missingThreads)));
        LOG.debug("group {} has a checkpoint with a blur of {} ns: {}", group.stream.id(), blurNs, pause);
        service.counters.checkpoints++;
    }

    void findCrashSite(RecordedProcess member) {
        if (member.parkedRequest != null) {
            CrashSites.find(service, member, member.parkedRequest);
        }
    }

    /** Lets a member go on that has waited for the checkpoint. */
    void answer(RecordedProcess member) {
        Request parked = member.parkedRequest;
        if (parked != null) {
            findCrashSite(member);
            member.parkedRequest = null;
            member.mailbox.answer(parked, Abi.ANSWER_DONE, 0);
        }
    }
}

package dev.forensics.record.checkpoint;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.change.CodeChanges;
import dev.forensics.record.change.FileWrites;
import dev.forensics.record.code.CodeFile;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.probe.ReplacedReturns;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventCodec;
import java.util.List;
import java.util.Optional;

/** What a group at rest needs before replay can start from it: traps in its code, and a stream that leads up to now. */
final class ExactStart {
    private final RecordedService service;
    private final RecordedGroup group;
    private final GroupMappings mappings;

    ExactStart(RecordedService service, RecordedGroup group, GroupMappings mappings) {
        this.service = service;
        this.group = group;
        this.mappings = mappings;
    }

    /** Returns what is in the way. */
    Optional<ObserveReason> prepare(PauseClock clock) {
        Optional<ObserveReason> obstacle = group.obstacleToExactness();
        if (obstacle.isPresent()) {
            return obstacle;
        }
        if (service.options.waitsForRecorder()) {
            mappings.watches().forEach(group.outside::settleBriefly);
        }
        if (!clock.await(mappings::areWatchesSettled)) {
            return Optional.of(ObserveReason.LONG_PAUSE);
        }
        obstacle = group.outside.prepare(mappings.watches(), mappings.hasKernelRing());
        if (obstacle.isPresent()) {
            return obstacle;
        }
        List<CodeFile> code = mappings.codeToScan();
        if (!clock.await(() -> code.stream().allMatch(CodeFile::isScanned))) {
            return Optional.of(ObserveReason.LONG_PAUSE);
        }
        if (mappings.maps.keySet().stream().anyMatch(ExactStart::isInProbe) || !patchNewCode(true)) {
            return Optional.of(
                    group.slot.state() == Abi.GROUP_OBSERVED
                            ? ObserveReason.RECORDER_SILENT
                            : ObserveReason.UNSUPPORTED);
        }
        if (group.isExact()) {
            if (group.slot.isLastThreadAtCall()) {
                group.append(EventCodec.encodeReach());
            }
            if (!group.objects.isEmpty()) {
                mappings.maps.forEach((member, entries) -> FileWrites.logPrivateViews(service, member, entries));
            }
        }
        mappings.maps.forEach(this::logReplacedReturns);
        return Optional.empty();
    }

    /** An observed group's own clock reads need the vDSO's rewrite too. Its other code can wait. */
    void rewriteClocks() {
        patchNewCode(false);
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
        return mappings.maps.entrySet().stream()
                .filter(entry -> entry.getKey().needsPatching)
                .allMatch(entry -> CodeChanges.patchAll(service, entry.getKey(), entry.getValue(), setsTraps));
    }

    /** Before a group at rest ends exactness. Its crashed members would log their ends only after their checkpoint. */
    static void logEnds(RecordedGroup group) {
        for (RecordedProcess member : group.activeMembers()) {
            if (member.awaitsFinalCheckpoint() && member.slot.hasExactEnd()) {
                Event.EndKind kind = member.slot.endKind() == Abi.END_EXIT ? Event.EndKind.EXIT : Event.EndKind.SIGNAL;
                group.append(
                        EventCodec.encode(new Event.ProcessEnd(member.info.serial(), kind, member.slot.endCode())));
            }
        }
    }
}

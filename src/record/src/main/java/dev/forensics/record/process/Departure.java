package dev.forensics.record.process;

import dev.forensics.agent.Abi;
import dev.forensics.linux.log.Log;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.arena.Mailbox.Request;
import dev.forensics.record.change.CodeChanges;
import dev.forensics.record.code.CodeFile;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.inject.Sleepers;
import dev.forensics.record.inject.ThawTimer;
import dev.forensics.record.memory.MappedFile;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventCodec;
import java.util.List;
import java.util.function.BiConsumer;
import org.slf4j.Logger;

/** Gives processes back: their code is restored while they rest, and then their agents unhook themselves. */
public final class Departure {
    private static final Logger LOG = Log.of(Departure.class);
    public static final String DETACHED = "was detached";

    private Departure() {}

    public static String describe(int reason) {
        return switch (reason) {
            case Abi.LEAVE_SECCOMP -> "installed a seccomp filter that judges calls by their address, or is too large";
            case Abi.LEAVE_FILTERED_CALL -> "made a call for which the agent cannot stand in under its seccomp filter";
            default -> "has more than " + Abi.MAX_THREADS + " threads";
        };
    }

    /** Before the group is gathered, because scanning a file can take longer than its threads would wait. */
    public static void prepare(RecordedService service, RecordedGroup group) {
        for (RecordedProcess member : group.activeMembers()) {
            forCodeWithTraps(service, member, (entry, code) -> code.traps());
        }
    }

    /** For a group at rest. False if nobody is leaving. Those that stay share memory with them, and so leave too. */
    public static boolean begin(RecordedService service, RecordedGroup group) {
        List<RecordedProcess> members = group.activeMembers();
        if (members.stream().allMatch(member -> member.leavesBecause == null)) {
            return false;
        }
        for (RecordedProcess member : members) {
            if (member.leavesBecause == null) {
                member.leavesBecause = "shares memory with a process that cannot be recorded";
            }
        }
        if (!members.stream().allMatch(member -> restoreCode(service, member))) {
            // The next attempt goes on from here.
            group.observe(ObserveReason.RECORDER_SILENT);
            return true;
        }
        if (group.slot.isLastThreadAtCall()) {
            group.append(EventCodec.encodeReach());
        }
        for (RecordedProcess member : members) {
            LOG.debug("process {} leaves: it {}", member.pid, member.leavesBecause);
            group.append(EventCodec.encode(new Event.ProcessEnd(member.info.serial(), Event.EndKind.LEFT, 0)));
            // Without its agent it could not have write protection lifted, as MADV_COLLAPSE needs.
            member.pages.tracker().close();
        }
        group.outside.takeLastLook();
        for (RecordedProcess member : members) {
            Request parked = member.parkedRequest;
            member.parkedRequest = null;
            member.hasLeaveOrder = true;
            member.agent.setLocal(Abi.LOCAL_AT_MUST_LEAVE, 1);
            if (parked != null) {
                member.mailbox.answer(parked, Abi.ANSWER_DONE, 0);
            }
        }
        group.life.abandonCheckpoint();
        group.endRest();
        members.forEach(Departure::wakeSleepers);
        return true;
    }

    /** To be repeated until the process has left: a thread may have been on its way into a call. */
    static void wakeSleepers(RecordedProcess process) {
        if (process.agent.isHooked()) {
            ThawTimer.during(() -> Sleepers.wake(process.pid, process.memory));
        }
    }

    /** False if its threads ran on first. */
    private static boolean restoreCode(RecordedService service, RecordedProcess process) {
        return CodeChanges.whileAtRest(process, patcher -> {
            patcher.undoRewrites();
            forCodeWithTraps(service, process, patcher::removeTraps);
            return true;
        });
    }

    /** A mapping that was never written to has none. */
    private static void forCodeWithTraps(
            RecordedService service, RecordedProcess process, BiConsumer<MapsEntry, CodeFile> action) {
        for (MapsEntry entry : process.onlyObserved.isPresent() ? List.<MapsEntry>of() : process.maps()) {
            if (entry.isExecutable()
                    && !entry.shared()
                    && entry.isFile()
                    && !process.memory
                            .pageMap()
                            .privatePages(RangeSet.of(entry.start(), entry.end()))
                            .isEmpty()) {
                service.files
                        .find(process.pid, entry, -1)
                        .flatMap(MappedFile::code)
                        .ifPresent(code -> action.accept(entry, code));
            }
        }
    }
}

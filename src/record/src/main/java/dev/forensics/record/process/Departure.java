package dev.forensics.record.process;

import dev.forensics.agent.Abi;
import dev.forensics.linux.log.Log;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.record.arena.Mailbox.Request;
import dev.forensics.record.code.CodePatcher;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.inject.Sleepers;
import dev.forensics.record.inject.ThawTimer;
import dev.forensics.record.memory.MappedFile;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventCodec;
import java.util.List;
import org.slf4j.Logger;

/** Gives processes back: their code is restored while they rest, and then their agents unhook themselves. */
public final class Departure {
    private static final Logger LOG = Log.of(Departure.class);
    public static final String DETACHED = "was detached";

    private Departure() {}

    public static String describe(int reason) {
        return switch (reason) {
            case Abi.LEAVE_SECCOMP -> "installed a seccomp filter, which might punish the agent's calls";
            case Abi.LEAVE_GS_BASE -> "uses the GS register, which the agent needs";
            default -> "has more than " + Abi.MAX_THREADS + " threads";
        };
    }

    /** For a group at rest. False if nobody is leaving. Those that stay share memory with them, and so leave too. */
    public static boolean begin(RecordedService service, RecordedGroup group) {
        List<RecordedProcess> members = group.activeMembers();
        if (members.stream().allMatch(member -> member.leavesBecause == null)) {
            return false;
        }
        if (group.slot.isLastThreadAtCall()) {
            group.append(EventCodec.encodeReach());
        }
        for (RecordedProcess member : members) {
            if (member.leavesBecause == null) {
                member.leavesBecause = "shares memory with a process that cannot be recorded";
            }
            LOG.debug("process {} leaves: it {}", member.pid, member.leavesBecause);
            group.append(EventCodec.encode(new Event.ProcessEnd(member.info.serial(), Event.EndKind.LEFT, 0)));
            ThawTimer.during(() -> restoreCode(service, member));
            // Without its agent it could not have write protection lifted, as MADV_COLLAPSE needs.
            member.pages.tracker().close();
        }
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

    private static void restoreCode(RecordedService service, RecordedProcess process) {
        CodePatcher patcher = new CodePatcher(process.memory, process.memory::writeOrThrow);
        patcher.undoRewrites();
        for (MapsEntry entry : process.maps()) {
            if (entry.isExecutable() && !entry.shared()) {
                service.files
                        .find(process.pid, entry, -1)
                        .flatMap(MappedFile::code)
                        .ifPresent(code -> patcher.removeTraps(entry, code));
            }
        }
    }
}

package dev.forensics.record.process;

import dev.forensics.agent.Abi;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.record.api.GapCause;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.record.arena.GroupSlot;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.trace.manifest.Manifest.End;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Notices that a service has overwritten its arena, and gives up its processes.
 *
 * <p>Nothing in the arena can be trusted then, not even to say which threads run, so the group can never again be
 * brought to rest. Each agent is told in its private memory that it has no slot, and from then on passes calls through.
 * The ring keeps what came before, and the wiped arena serves the processes that are recorded later.
 */
public final class ArenaDamage {
    private static final long RECENT_NS = 1_000_000_000;

    private final RecordedService service;
    private final Execs execs;
    private boolean wasEverFound;
    private long foundNs = System.nanoTime() - RECENT_NS;

    public ArenaDamage(RecordedService service, Execs execs) {
        this.service = service;
        this.execs = execs;
    }

    public boolean isRecent(long nowNs) {
        return nowNs - foundNs < RECENT_NS;
    }

    public void check(long nowNs) {
        if (service.arena.hasValidHeader()
                && service.processes.values().stream().allMatch(ArenaDamage::hasValidSlots)) {
            return;
        }
        foundNs = nowNs;
        if (!service.processes.isEmpty()) {
            giveUp(nowNs);
        }
        wasEverFound = true;
        wipe();
    }

    /** For when no process is recorded. Those that were given up may have gone on writing since the last wipe. */
    public void prepareForNewProcesses() {
        if (wasEverFound) {
            wipe();
        }
    }

    private void wipe() {
        service.allGroups().forEach(service::removeGroup);
        // Serials name streams in the ring. These lie between those of this recorder and those of the next.
        service.arena.wipe((2L * service.journal.segment() + 1) << 23);
        service.publishBudget();
    }

    private static boolean hasValidSlots(RecordedProcess process) {
        GroupSlot group = process.group.slot;
        return process.slot.serial() == process.info.serial()
                && process.slot.groupIndex() == group.index()
                && Integer.compareUnsigned(process.slot.state(), Abi.PROCESS_ENDED) <= 0
                && group.serial() == process.group.stream.id()
                && Integer.compareUnsigned(group.state(), Abi.GROUP_GATHERING) <= 0;
    }

    private void giveUp(long nowNs) {
        execs.close();
        service.processes.values().forEach(process -> dismiss(process.agent));
        dismissUnknownChildren();
        service.groups.values().forEach(group -> group.noteLastGap(GapCause.ARENA_DAMAGED));
        service.journal.warn(
                "the service has overwritten the recorder's memory, and runs on unrecorded. Restart it to record it again.",
                "");
        long events = service.counters.eventsOfEnded;
        long trappedCalls = service.counters.trappedCallsOfEnded;
        for (RecordedProcess process : service.allProcesses()) {
            service.reportEnd(process, new End(End.UNRECORDED, 0, 0, 0, nowNs, true));
            service.remove(process);
        }
        // The slots' counters are random too.
        service.counters.eventsOfEnded = events;
        service.counters.trappedCallsOfEnded = trappedCalls;
    }

    private void dismissUnknownChildren() {
        Set<Integer> parents =
                service.processes.values().stream().map(process -> process.pid).collect(Collectors.toSet());
        for (int pid : ProcFiles.allProcesses()) {
            if (parents.contains(ProcFiles.statusNumber(pid, "PPid")) && ForkDiscovery.mapsArena(service, pid)) {
                try (ProcessMemory memory = ProcessMemory.open(pid)) {
                    dismiss(new AgentMemory(memory));
                } catch (ForensicsException ended) {
                    // Then it has no use for a slot either.
                }
            }
        }
    }

    private static void dismiss(AgentMemory agent) {
        agent.setLocal(Abi.LOCAL_AT_SLOT, Abi.MAX_PROCESSES);
    }
}

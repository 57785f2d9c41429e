package dev.forensics.record.process;

import dev.forensics.agent.Abi;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.MapsQuery;
import dev.forensics.linux.proc.PidHandle;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.record.api.GapCause;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.record.arena.GroupSlot;
import dev.forensics.record.arena.Mailbox.Request;
import dev.forensics.record.arena.ProcessSlot;
import dev.forensics.record.group.CheckpointReason;
import dev.forensics.record.group.GroupState;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.image.Deadlines;
import dev.forensics.trace.manifest.Manifest.End;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.Note;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the processes that agents have forked. A slot only claims a pid, in a namespace of its own choosing, so a process
 * is believed only if it really maps this service's arena and has that slot.
 */
public final class ForkDiscovery {
    /** A child that is killed before its first instruction never marks its slot as live. */
    private static final long BIRTH_DEADLINE_NS = 10_000_000_000L;

    private final RecordedService service;
    private final Map<Integer, Long> unbornSinceNs = new HashMap<>();
    /** Read once a search, since thousands of children may have come and gone while no recorder answered. */
    private @Nullable Map<Integer, List<Integer>> pidsByOwnPid;

    public ForkDiscovery(RecordedService service) {
        this.service = service;
    }

    public boolean isExpectingChildren() {
        return !unbornSinceNs.isEmpty();
    }

    /** With {@code isAdopting}, the slots were filled under an earlier recorder. */
    public void findNewProcesses(long nowNs, boolean isAdopting) {
        pidsByOwnPid = null;
        unbornSinceNs.keySet().removeIf(index -> service.arena.processState(index) != Abi.PROCESS_FORKING);
        for (int index = 0, limit = service.arena.processLimit(); index < limit; index++) {
            int state = service.arena.processState(index);
            if (state < Abi.PROCESS_FORKING || state > Abi.PROCESS_ENDED || service.processes.containsKey(index)) {
                continue;
            }
            if (state != Abi.PROCESS_FORKING
                    || nowNs - unbornSinceNs.computeIfAbsent(index, key -> nowNs) > BIRTH_DEADLINE_NS) {
                welcome(service.arena.process(index), isAdopting);
            }
        }
    }

    /** After an adoption: the groups that the earlier recorder had not got round to freeing. */
    public void freeUnusedSlots() {
        for (int index = 0; index < Abi.MAX_GROUPS; index++) {
            GroupSlot slot = service.arena.group(index);
            if (slot.state() != Abi.GROUP_UNUSED && slot.serial() != 0 && !service.groups.containsKey(index)) {
                service.addGroup(slot, service.journal.segment(), new GroupState.Starting());
            }
        }
    }

    private void welcome(ProcessSlot slot, boolean isAdopting) {
        RecordedGroup group = service.groups.get(slot.groupIndex());
        if (group == null) {
            GroupSlot groupSlot = service.arena.group(slot.groupIndex());
            int segment =
                    Math.max(service.firstOpenSegment(), Math.min(groupSlot.segment(), service.journal.segment()));
            group = service.addGroup(
                    groupSlot,
                    segment,
                    isAdopting || slot.startsByCheckpoint() ? new GroupState.Starting() : new GroupState.Exact(true));
            RecordedProcess forker = service.processes.get(slot.parentIndex());
            if (forker != null) {
                group.outside.inherit(forker.group.outside);
            }
        }
        Optional<RecordedProcess> found = open(slot, group);
        if (found.isEmpty()) {
            if (group.slot.isHeldBy(slot) || slot.events() > 0) {
                if (isAdopting) {
                    group.declareGap(GapCause.RECORDER_RESTARTED);
                } else {
                    group.observe(ObserveReason.HOLDER_KILLED);
                }
            }
            reportUnseenCrash(slot);
            group.slot.freeTokenOf(slot);
            slot.free();
            return;
        }
        RecordedProcess process = found.get();
        RecordedProcess parent = service.processes.get(slot.parentIndex());
        process.needsPatching = isAdopting || !group.isExact() || slot.startsByCheckpoint();
        process.hasSharedMappings = parent == null || parent.hasSharedMappings;
        service.add(process);
        if (isAdopting) {
            // The earlier recorder may have died with the gate closed, and only it had the buffer.
            process.gate.repair();
            process.agent.setLocal(Abi.LOCAL_AT_HAS_BUFFER, 0);
            Deadlines.replace(process.memory, service.options);
            group.declareGap(GapCause.RECORDER_RESTARTED);
        } else if (slot.startsByCheckpoint() && group.slot.state() != Abi.GROUP_OBSERVED) {
            group.requireCheckpoint(CheckpointReason.FORK);
        }
        Request request = process.mailbox.request();
        if (request == null || request.kind() != Abi.REQUEST_HELLO) {
            // It has given up waiting to be introduced.
            process.askForTracker();
        }
    }

    /** All that is left of it is its slot, so it is described as a copy of its parent. */
    private void reportUnseenCrash(ProcessSlot slot) {
        RecordedProcess parent = service.processes.get(slot.parentIndex());
        if (parent != null && slot.endKind() == Abi.END_SIGNAL) {
            long nowNs = System.nanoTime();
            ProcessInfo info = new ProcessInfo(
                    slot.serial(),
                    slot.ownPid(),
                    parent.info.pid(),
                    parent.info.executable(),
                    parent.info.buildId(),
                    parent.info.command(),
                    nowNs,
                    new End(End.SIGNAL, slot.endCode(), slot.endTid(), slot.endPc(), nowNs, true));
            service.journal.note(Note.of(info));
            service.listener.processEnded(info);
        }
    }

    private List<Integer> pidsKnownAs(int ownPid) {
        if (pidsByOwnPid == null) {
            pidsByOwnPid = ProcFiles.allProcesses().stream()
                    .collect(Collectors.groupingBy(pid -> ProcFiles.statusNumber(pid, "NSpid")));
        }
        return pidsByOwnPid.getOrDefault(ownPid, List.of());
    }

    private Optional<RecordedProcess> open(ProcessSlot slot, RecordedGroup group) {
        int ownPid = slot.ownPid();
        if (slot.postedTicket() != 0) {
            // It may be younger than the list.
            pidsByOwnPid = null;
        }
        return Stream.concat(Stream.of(ownPid), Stream.of(ownPid).flatMap(own -> pidsKnownAs(own).stream()))
                .filter(pid -> mapsArena(service, pid))
                .map(pid -> tryOpen(pid, slot, group))
                .flatMap(Optional::stream)
                .findFirst();
    }

    /** The pid itself first: a search of /proc is only needed across namespaces. */
    private static Stream<Integer> candidates(int ownPid) {
        return Stream.concat(
                Stream.of(ownPid),
                Stream.of(ownPid)
                        .flatMap(unused -> ProcFiles.allProcesses().stream())
                        .filter(pid -> pid != ownPid && ProcFiles.statusNumber(pid, "NSpid") == ownPid));
    }

    static boolean mapsArena(RecordedService service, int pid) {
        return MapsQuery.mappingAt(pid, Abi.ARENA_START)
                .filter(entry -> entry.start() == Abi.ARENA_START && entry.inode() == service.arena.inode())
                .isPresent();
    }

    private Optional<RecordedProcess> tryOpen(int pid, ProcessSlot slot, RecordedGroup group) {
        ProcessMemory memory = null;
        try {
            memory = ProcessMemory.open(pid);
            AgentMemory agent = new AgentMemory(memory);
            if (agent.isHooked() && agent.local(Abi.LOCAL_AT_SLOT) == slot.index()) {
                RecordedProcess parent = service.processes.get(slot.parentIndex());
                ProcessInfo info = RecordedProcess.describe(
                        pid, slot.serial(), parent == null ? 0 : parent.info.pid(), System.nanoTime());
                return Optional.of(
                        new RecordedProcess(pid, PidHandle.open(pid), memory, slot, group, info, service.journal));
            }
        } catch (ForensicsException e) {
            if (mapsArena(service, pid)) {
                service.journal.warn("process " + slot.ownPid() + " is not recorded: " + e.getMessage(), "");
            }
        }
        Optional.ofNullable(memory).ifPresent(ProcessMemory::close);
        return Optional.empty();
    }

    static int findThread(RecordedProcess process, int ownTid) {
        boolean sharesOurPids = process.pid == process.info.pid();
        return ProcFiles.threads(process.pid).stream()
                .filter(tid -> (sharesOurPids ? tid : ProcFiles.statusNumber(tid, "NSpid")) == ownTid)
                .findFirst()
                .orElseThrow(() -> new ForensicsException("its thread cannot be found."));
    }

    /** A child that runs in the memory of {@code host}, as after vfork. */
    static int findGuest(RecordedService service, RecordedProcess host, int ownPid) {
        return candidates(ownPid)
                .filter(pid -> pid != host.pid && mapsArena(service, pid))
                .findFirst()
                .orElseThrow(() -> new ForensicsException("its process cannot be found."));
    }
}

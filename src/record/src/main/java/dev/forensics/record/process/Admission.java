package dev.forensics.record.process;

import dev.forensics.agent.Abi;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.PidHandle;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.FileStatus;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.record.arena.GroupSlot;
import dev.forensics.record.arena.ProcessSlot;
import dev.forensics.record.change.MappingChanges;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.inject.AddressLimits;
import dev.forensics.record.inject.Injector.Assignment;
import dev.forensics.record.inject.Injector.StoppedThread;
import dev.forensics.record.inject.Obstacles;
import dev.forensics.record.inject.RestartableSequences;
import dev.forensics.record.inject.StoppedProcess;
import dev.forensics.record.memory.FileKey;
import dev.forensics.record.memory.Smaps;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;

/** Takes a process into the recording, in a group that begins with a checkpoint. */
public final class Admission {
    /** What a process brings from before its exec, or from its parent. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Heritage(
            long serial,
            long events,
            int parentPid,
            long startNs,
            byte[] streams,
            byte[] limits,
            boolean checkpointAtExit) {
        /** For a process that the recorder was pointed at. Its stdout and stderr become the service's. */
        static Heritage ofRoot(RecordedService service, int pid) {
            ByteBuffer streams = ProcessMemory.littleEndian(4 * Long.BYTES);
            for (int descriptor = 1; descriptor <= 2; descriptor++) {
                Optional<FileStatus> file = FileStatus.ofPath("/proc/" + pid + "/fd/" + descriptor);
                streams.putLong(file.map(FileStatus::device).orElse(0L))
                        .putLong(file.map(FileStatus::inode).orElse(0L));
            }
            int parent = ProcFiles.statusNumber(ProcFiles.statusNumber(pid, "PPid"), "NSpid");
            try (ProcessMemory memory = ProcessMemory.open(pid)) {
                return new Heritage(
                        service.arena.nextSerial(),
                        0,
                        parent,
                        System.nanoTime(),
                        streams.array(),
                        new AgentMemory(memory).limits(),
                        true);
            }
        }
    }

    private record Injected(ProcessSlot slot, PidHandle handle, ProcessMemory memory) {}

    private Admission() {}

    public static void attach(RecordedService service, int pid) {
        attach(service, pid, any -> true);
    }

    /** {@code isAllowed} is asked again once the process is stopped, and so cannot change any more. */
    public static RecordedProcess attach(RecordedService service, int pid, IntPredicate isAllowed) {
        requireAllowed(pid, isAllowed);
        Obstacles.requireNone(pid);
        EarlierAgent.requireNone(pid);
        boolean hasForkAdvice = Smaps.hasForkAdvice(pid);
        Set<FileKey> shared = MapsEntry.parse(ProcFiles.bytes(pid, "maps")).stream()
                .filter(MappingChanges::isSharedObject)
                .map(FileKey::of)
                .collect(Collectors.toSet());
        RestartableSequences sequences = RestartableSequences.findIn(pid, service.files);
        Heritage heritage = Heritage.ofRoot(service, pid);
        RecordedGroup group = groupForAttach(service, shared);
        Injected injected;
        try (StoppedProcess stopped = new StoppedProcess(pid)) {
            requireAllowed(pid, isAllowed);
            sequences.requireUnusedBy(stopped.threads());
            long lockedBefore = ProcFiles.statusBytes(pid, "VmLck");
            injected = inject(service, pid, stopped.threads(), heritage, group);
            injected.slot.setSharesMemory(!shared.isEmpty());
            AgentMemory agent = new AgentMemory(injected.memory);
            agent.setLocal(Abi.LOCAL_AT_USES_FORK_ADVICE, hasForkAdvice ? 1 : 0);
            agent.setLocal(Abi.LOCAL_AT_LOCKS_FUTURE, ProcFiles.statusBytes(pid, "VmLck") > lockedBefore ? 1 : 0);
        }
        group.sharedAtAttach.addAll(shared);
        return enrol(service, pid, injected, heritage, group);
    }

    /**
     * The process runs on unrecorded while its memory is copied and its code scanned. Those that share memory go into one
     * group from the start, since a write by one that is not recorded yet could not be replayed.
     */
    private static RecordedGroup groupForAttach(RecordedService service, Set<FileKey> shared) {
        for (RecordedGroup group : service.groups.values()) {
            if (group.isBeingAttached && group.job == null && !Collections.disjoint(group.sharedAtAttach, shared)) {
                return group;
            }
        }
        RecordedGroup group = newGroup(service, "attach");
        group.isBeingAttached = true;
        group.slot.openGap();
        return group;
    }

    /** If it stays empty, the reaper frees it. */
    private static RecordedGroup newGroup(RecordedService service, String reason) {
        GroupSlot slot = service.arena.claimGroup().orElseThrow(Admission::noRoom);
        RecordedGroup group = service.addGroup(slot, service.journal.segment(), false);
        group.checkpointReason = reason;
        return group;
    }

    private static ForensicsException noRoom() {
        return new ForensicsException("the service has more processes than can be recorded at once.");
    }

    private static void requireAllowed(int pid, IntPredicate isAllowed) {
        if (!isAllowed.test(pid)) {
            throw new ForensicsException("it has other privileges than the process that started it.");
        }
    }

    /** For a thread at the first instruction of a new program, which waits for its checkpoint. */
    static void admitAfterExec(RecordedService service, int pid, StoppedThread thread, Heritage heritage) {
        RecordedGroup group = newGroup(service, "exec");
        enrol(service, pid, inject(service, pid, List.of(thread), heritage, group), heritage, group);
    }

    private static Injected inject(
            RecordedService service, int pid, List<StoppedThread> threads, Heritage heritage, RecordedGroup group) {
        ProcessSlot slot = service.arena.claimProcess().orElseThrow(Admission::noRoom);
        AddressLimits limits = new AddressLimits(pid, heritage.limits);
        PidHandle handle = null;
        ProcessMemory memory = null;
        try {
            handle = PidHandle.open(pid);
            memory = ProcessMemory.open(pid);
            limits.raise();
            slot.open(heritage.serial, heritage.events, group.slot);
            service.injector.inject(
                    handle, memory, threads, new Assignment(slot.index(), heritage.streams, heritage.checkpointAtExit));
            new AgentMemory(memory).setLimits(limits.encode());
            return new Injected(slot, handle, memory);
        } catch (ForensicsException e) {
            limits.undo();
            slot.free();
            Optional.ofNullable(handle).ifPresent(PidHandle::close);
            Optional.ofNullable(memory).ifPresent(ProcessMemory::close);
            throw e;
        }
    }

    private static RecordedProcess enrol(
            RecordedService service, int pid, Injected injected, Heritage heritage, RecordedGroup group) {
        ProcessInfo info = RecordedProcess.describe(pid, heritage.serial, heritage.parentPid, heritage.startNs);
        RecordedProcess process =
                new RecordedProcess(pid, injected.handle, injected.memory, injected.slot, group, info, service.journal);
        service.add(process);
        return process;
    }
}

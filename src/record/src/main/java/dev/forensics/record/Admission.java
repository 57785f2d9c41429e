package dev.forensics.record;

import dev.forensics.agent.Abi;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.PidHandle;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.FileStatus;
import dev.forensics.record.arena.GroupSlot;
import dev.forensics.record.arena.ProcessSlot;
import dev.forensics.record.inject.Injector.Assignment;
import dev.forensics.record.inject.Injector.StoppedThread;
import dev.forensics.record.inject.Obstacles;
import dev.forensics.record.inject.StoppedProcess;
import dev.forensics.record.memory.Smaps;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.function.IntPredicate;

/** Takes a stopped process into the recording, in a group of its own that begins with a checkpoint. */
final class Admission {
    /** What a process brings from before its exec, or from its parent. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Heritage(long serial, long events, int parentPid, long startNs, byte[] streams, boolean checkpointAtExit) {
        /** For a process that the recorder was pointed at. Its stdout and stderr become the service's. */
        static Heritage ofRoot(Service service, int pid) {
            ByteBuffer streams = ProcessMemory.littleEndian(4 * Long.BYTES);
            for (int descriptor = 1; descriptor <= 2; descriptor++) {
                Optional<FileStatus> file = FileStatus.ofPath("/proc/" + pid + "/fd/" + descriptor);
                streams.putLong(file.map(FileStatus::device).orElse(0L))
                        .putLong(file.map(FileStatus::inode).orElse(0L));
            }
            int parent = ProcFiles.statusNumber(ProcFiles.statusNumber(pid, "PPid"), "NSpid");
            return new Heritage(service.arena.nextSerial(), 0, parent, System.nanoTime(), streams.array(), true);
        }
    }

    private Admission() {}

    static void attach(Service service, int pid) {
        attach(service, pid, any -> true);
    }

    /** {@code isAllowed} is asked again once the process is stopped, and so cannot change any more. */
    static RecordedProcess attach(Service service, int pid, IntPredicate isAllowed) {
        requireAllowed(pid, isAllowed);
        Obstacles.requireNone(pid);
        LeftAgent.requireNone(pid);
        boolean hasForkAdvice = Smaps.hasForkAdvice(pid);
        try (StoppedProcess stopped = new StoppedProcess(pid)) {
            requireAllowed(pid, isAllowed);
            RecordedProcess process = admit(service, pid, stopped.threads(), Heritage.ofRoot(service, pid), "attach");
            process.agent.setLocal(Abi.LOCAL_AT_USES_FORK_ADVICE, hasForkAdvice ? 1 : 0);
            return process;
        }
    }

    private static void requireAllowed(int pid, IntPredicate isAllowed) {
        if (!isAllowed.test(pid)) {
            throw new ForensicsException("it has other privileges than the process that started it.");
        }
    }

    static RecordedProcess admit(
            Service service, int pid, List<StoppedThread> threads, Heritage heritage, String reason) {
        Optional<ProcessSlot> slot = service.arena.claimProcess();
        Optional<GroupSlot> groupSlot = service.arena.claimGroup();
        PidHandle handle = null;
        ProcessMemory memory = null;
        try {
            if (slot.isEmpty() || groupSlot.isEmpty()) {
                throw new ForensicsException("the service has more processes than can be recorded at once.");
            }
            handle = PidHandle.open(pid);
            memory = ProcessMemory.open(pid);
            slot.get().open(heritage.serial, heritage.events, groupSlot.get(), threads.size());
            service.injector.inject(
                    handle,
                    memory,
                    threads,
                    new Assignment(slot.get().index(), heritage.streams, heritage.checkpointAtExit));
        } catch (ForensicsException e) {
            slot.ifPresent(ProcessSlot::free);
            groupSlot.ifPresent(GroupSlot::free);
            Optional.ofNullable(handle).ifPresent(PidHandle::close);
            Optional.ofNullable(memory).ifPresent(ProcessMemory::close);
            throw e;
        }
        RecordedGroup group = service.addGroup(groupSlot.get(), service.journal.segment(), false);
        group.checkpointReason = reason;
        ProcessInfo info = RecordedProcess.describe(pid, heritage.serial, heritage.parentPid, heritage.startNs);
        RecordedProcess process = new RecordedProcess(pid, handle, memory, slot.get(), group, info, service.journal);
        service.add(process);
        return process;
    }
}

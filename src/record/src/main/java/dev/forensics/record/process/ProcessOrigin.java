package dev.forensics.record.process;

import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.seccomp.Filter;
import dev.forensics.linux.sys.FileStatus;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.record.group.RecordedService;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;

/** What a process brings from before its exec, or from its parent. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record ProcessOrigin(
        long serial,
        long events,
        int parentPid,
        long startNs,
        byte[] streams,
        byte[] limits,
        boolean checkpointAtExit,
        List<Filter> filters) {
    /** For a process that the recorder was pointed at. Its stdout and stderr become the service's. */
    static ProcessOrigin ofRoot(RecordedService service, int pid) {
        ByteBuffer streams = ProcessMemory.littleEndian(4 * Long.BYTES);
        for (int descriptor = 1; descriptor <= 2; descriptor++) {
            Optional<FileStatus> file = FileStatus.ofPath("/proc/" + pid + "/fd/" + descriptor);
            streams.putLong(file.map(FileStatus::device).orElse(0L))
                    .putLong(file.map(FileStatus::inode).orElse(0L));
        }
        int parent = ProcFiles.statusNumber(ProcFiles.statusNumber(pid, "PPid"), "NSpid");
        try (ProcessMemory memory = ProcessMemory.open(pid)) {
            return new ProcessOrigin(
                    service.arena.nextSerial(),
                    0,
                    parent,
                    System.nanoTime(),
                    streams.array(),
                    new AgentMemory(memory).limits(),
                    true,
                    List.of());
        }
    }
}

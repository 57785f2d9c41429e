package dev.forensics.record.arena;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.FileStatus;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import java.util.Optional;

/**
 * The event buffer of a process whose filter lets it receive no descriptor. It maps shared anonymous memory, and the
 * recorder opens that through /proc, which takes CAP_SYS_ADMIN. Only a process with that capability could shorten it.
 */
public final class OfferedBuffer {
    private static final int BYTES = Abi.EVENT_BUFFER_AT_BLOCKS + Abi.MAX_BLOCKS * Abi.BLOCK_BYTES;

    private OfferedBuffer() {}

    public static Optional<EventBuffer> take(int pid, boolean wantsOutput) {
        return MapsEntry.parse(ProcFiles.bytes(pid, "maps")).stream()
                .filter(entry -> entry.start() == Abi.BUFFER_START
                        && entry.shared()
                        && entry.isWritable()
                        && entry.path().equals("/dev/zero (deleted)"))
                .findAny()
                .filter(entry -> entry.device() == deviceOfSharedMemory())
                .flatMap(entry -> map(pid, entry, wantsOutput));
    }

    /** A file of the process's choosing may have the same name. */
    private static long deviceOfSharedMemory() {
        try (Descriptor sample = Descriptor.memoryFile("forensics-sample", 0)) {
            return sample.status().map(FileStatus::device).orElse(-1L);
        }
    }

    private static Optional<EventBuffer> map(int pid, MapsEntry entry, boolean wantsOutput) {
        Optional<Descriptor> opened = Descriptor.open(entry.linkIn(pid), Descriptor.READ_WRITE);
        if (opened.isEmpty()) {
            return Optional.empty();
        }
        try (Descriptor file = opened.get()) {
            boolean isTheSame = file.status()
                    .filter(it -> it.device() == entry.device() && it.inode() == entry.inode() && it.size() <= BYTES)
                    .isPresent();
            if (!isTheSame || Kernel.call(Call.FTRUNCATE, file.number(), BYTES) != 0) {
                return Optional.empty();
            }
            NativeBuffer mapping =
                    NativeBuffer.map(BYTES, Kernel.PROT_READ | Kernel.PROT_WRITE, Kernel.MAP_SHARED, file.number());
            mapping.bytes().putInt(Abi.EVENT_BUFFER_AT_WANTS_OUTPUT, wantsOutput ? 1 : 0);
            return Optional.of(new EventBuffer(mapping));
        }
    }
}

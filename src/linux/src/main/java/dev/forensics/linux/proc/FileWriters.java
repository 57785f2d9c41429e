package dev.forensics.linux.proc;

import dev.forensics.linux.sys.FileStatus;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Which files a process could change: those that it has open for writing, or mapped shared and writable. */
public final class FileWriters {
    private static final int ACCESS_MODE_MASK = 3;

    private FileWriters() {}

    /** By number alone, and without a question to any file system, since one that hangs would keep the answer. */
    public static Set<Long> inodesOf(int pid) {
        Set<Long> inodes = new HashSet<>();
        ProcFiles.descriptors(pid).forEach(number -> writableInode(pid, number).ifPresent(inodes::add));
        writableMappings(pid).forEach(entry -> inodes.add(entry.inode()));
        return inodes;
    }

    /** For a file as stat describes it, and as any process's maps do. */
    public static boolean canWrite(int pid, FileStatus file, MapsEntry listed) {
        return writableMappings(pid).stream()
                        .anyMatch(entry -> entry.inode() == listed.inode() && entry.device() == listed.device())
                || ProcFiles.descriptors(pid).stream()
                        .filter(number -> writableInode(pid, number).equals(Optional.of(listed.inode())))
                        .flatMap(number -> statusOf(pid, number).stream())
                        .anyMatch(status -> status.device() == file.device());
    }

    private static List<MapsEntry> writableMappings(int pid) {
        return MapsEntry.parse(ProcFiles.bytes(pid, "maps")).stream()
                .filter(entry -> entry.shared() && entry.isWritable())
                .toList();
    }

    private static Optional<Long> writableInode(int pid, int descriptor) {
        if (!ProcFiles.link(pid, "fd/" + descriptor).startsWith("/")) {
            return Optional.empty();
        }
        String info = ProcFiles.text(pid, "fdinfo/" + descriptor);
        List<String> flags = ProcFiles.wordsAfter("flags:", info);
        if (flags.isEmpty() || (Long.parseLong(flags.get(0), 8) & ACCESS_MODE_MASK) == 0) {
            return Optional.empty();
        }
        // The field is there from Linux 5.14.
        return ProcFiles.wordsAfter("ino:", info).stream()
                .findFirst()
                .map(Long::parseUnsignedLong)
                .or(() -> statusOf(pid, descriptor).map(FileStatus::inode));
    }

    private static Optional<FileStatus> statusOf(int pid, int descriptor) {
        return FileStatus.ofPath("/proc/" + pid + "/fd/" + descriptor);
    }
}

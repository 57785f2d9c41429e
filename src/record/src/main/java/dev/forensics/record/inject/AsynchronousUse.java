package dev.forensics.record.inject;

import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.TaskStat;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What /proc shows of the interfaces through which a running process's memory changes at any time.
 *
 * @param isLive whether it has an io_uring, an AIO context or a userfaultfd
 * @param defeatsWriteTracking whether it has a userfaultfd, or buffers that the kernel writes with no page fault
 */
public record AsynchronousUse(boolean isLive, boolean defeatsWriteTracking) {
    private static final String IO_URING = "anon_inode:[io_uring]";
    private static final String USERFAULTFD = "anon_inode:[userfaultfd]";

    /** Slow for many descriptors, so it comes before the process is stopped. */
    public static AsynchronousUse of(int pid) {
        Set<String> files = ProcFiles.descriptors(pid).stream()
                .map(number -> ProcFiles.link(pid, "fd/" + number))
                .collect(Collectors.toSet());
        boolean hasWorker = ProcFiles.threads(pid).stream().anyMatch(AsynchronousUse::isKernelWorker);
        return new AsynchronousUse(
                files.contains(IO_URING) || files.contains(USERFAULTFD) || hasWorker, files.contains(USERFAULTFD));
    }

    static boolean isKernelWorker(int tid) {
        return TaskStat.of(tid).filter(TaskStat::isKernelWorker).isPresent();
    }

    /** Adds what is cheap to find out once the process is stopped, and so cannot change any more. */
    public AsynchronousUse completed(int pid, List<MapsEntry> maps) {
        boolean hasAny = isLive
                || maps.stream()
                        .anyMatch(entry ->
                                entry.path().equals(IO_URING) || entry.path().startsWith("/[aio]"));
        return new AsynchronousUse(hasAny, defeatsWriteTracking || (hasAny && ProcFiles.statusBytes(pid, "VmPin") > 0));
    }
}

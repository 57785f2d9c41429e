package dev.forensics.record.inject;

import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.TaskStat;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * What /proc shows of the interfaces through which a running process's memory changes at any time.
 *
 * @param urings the descriptors of its io_urings
 * @param hasRings whether it has an io_uring or an AIO context
 * @param defeatsWriteTracking whether it has a userfaultfd, or buffers that the kernel writes with no page fault
 */
public record AsynchronousUse(
        List<Integer> urings, boolean hasRings, boolean hasUserfaultfd, boolean defeatsWriteTracking) {
    public static final AsynchronousUse NONE = new AsynchronousUse(List.of(), false, false, false);

    private static final String IO_URING = "anon_inode:[io_uring]";
    private static final String USERFAULTFD = "anon_inode:[userfaultfd]";

    /** Slow for many descriptors, so it comes before the process is stopped. */
    public static AsynchronousUse of(int pid) {
        Map<String, List<Integer>> files = ProcFiles.descriptors(pid).stream()
                .collect(Collectors.groupingBy(number -> ProcFiles.link(pid, "fd/" + number)));
        List<Integer> urings = files.getOrDefault(IO_URING, List.of());
        boolean hasWorker = ProcFiles.threads(pid).stream().anyMatch(AsynchronousUse::isKernelWorker);
        boolean hasUserfaultfd = files.containsKey(USERFAULTFD);
        return new AsynchronousUse(urings, !urings.isEmpty() || hasWorker, hasUserfaultfd, hasUserfaultfd);
    }

    static boolean isKernelWorker(int tid) {
        return TaskStat.of(tid).filter(TaskStat::isKernelWorker).isPresent();
    }

    static boolean isUring(MapsEntry entry) {
        return entry.path().equals(IO_URING);
    }

    static boolean isAioContext(MapsEntry entry) {
        return entry.path().startsWith("/[aio]");
    }

    /** Adds what is cheap to find out once the process is stopped, and so cannot change any more. */
    public AsynchronousUse completed(int pid, List<MapsEntry> maps) {
        boolean hasAny = hasRings || maps.stream().anyMatch(entry -> isUring(entry) || isAioContext(entry));
        boolean hasPinned = hasAny && ProcFiles.statusBytes(pid, "VmPin") > 0;
        return new AsynchronousUse(urings, hasAny, hasUserfaultfd, defeatsWriteTracking || hasPinned);
    }
}

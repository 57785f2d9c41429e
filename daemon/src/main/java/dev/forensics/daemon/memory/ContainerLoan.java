package dev.forensics.daemon.memory;

import dev.forensics.daemon.container.RunningContainer;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.linux.proc.TaskStat;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;
import org.slf4j.Logger;

/** Raises a container's memory limit, and its pod's. */
final class ContainerLoan {
    private static final Logger LOG = Log.of(ContainerLoan.class);

    private ContainerLoan() {}

    /** Returns how much the container now has beyond its own limit. */
    static long lend(RunningContainer container, long bytes) {
        int init = container.init().pid();
        try {
            Optional<Path> cgroup = CgroupLimit.cgroupOf(init);
            Optional<TaskStat> stat = TaskStat.of(init);
            if (cgroup.isEmpty() || stat.isEmpty() || !container.init().stillRuns()) {
                return 0;
            }
            return lend(
                    CgroupLimit.hierarchyOf(stat.get().parent()),
                    cgroup.get(),
                    container.id(),
                    container.identity().podUid(),
                    bytes);
        } catch (IOException | IllegalArgumentException | ForensicsException e) {
            LOG.debug("cannot raise the memory limit of {}: {}", container.identity(), e.toString());
            return 0;
        }
    }

    /** A runtime may put the limit, or the process, below the cgroup that it names after the container. */
    static synchronized long lend(Path hierarchy, Path ofProcess, String id, String podUid, long bytes)
            throws IOException {
        Pattern own = Pattern.compile("(.*[-:])?" + Pattern.quote(id) + "(\\.scope)?");
        boolean isInside = false;
        long lent = 0;
        Path pod = null;
        Path cgroup = hierarchy;
        for (Path name : ofProcess) {
            cgroup = cgroup.resolve(name);
            isInside |= own.matcher(name.toString()).matches();
            if (isInside) {
                lent = Math.max(
                        lent, CgroupLimit.MAX.raise(cgroup, base -> Math.min(bytes, RecordingCost.largestLoan(base))));
            } else if (!podUid.isEmpty() && name.toString().replace('_', '-').contains("pod" + podUid)) {
                pod = cgroup;
            }
        }
        if (pod != null && lent > 0) {
            long ofAll = lentBelow(pod);
            CgroupLimit.MAX.raise(pod, base -> ofAll);
        }
        return lent;
    }

    private static long lentBelow(Path pod) throws IOException {
        long lent = 0;
        try (DirectoryStream<Path> containers = Files.newDirectoryStream(pod, Files::isDirectory)) {
            for (Path container : containers) {
                lent += CgroupLimit.MAX.lastLoanTo(container);
            }
        }
        return lent;
    }
}

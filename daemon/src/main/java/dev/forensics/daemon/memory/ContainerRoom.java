package dev.forensics.daemon.memory;

import static dev.forensics.daemon.memory.RecordingCost.MIB;

import dev.forensics.daemon.container.RunningContainer;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.Units;
import dev.forensics.linux.proc.ProcFiles;
import java.util.List;

/** For a container that has a memory limit. It is not attached unless there is room, or that can be made. */
public record ContainerRoom(RunningContainer container, long arenaBytes, boolean mayRaiseLimit) implements MemoryRoom {
    private static final int LIMIT_PER_ARENA = 32;

    /** A {@code limit} of zero is none. */
    public static long arenaWithin(long limit, long configured) {
        return limit == 0 ? configured : Math.min(configured, Math.max(1, limit / LIMIT_PER_ARENA / MIB) * MIB);
    }

    /** All the container's processes count, whichever of them is attached. */
    @Override
    public void require(int pid) {
        List<Integer> pids = RecordingCost.treeOf(container.init().pid());
        long needed = RecordingCost.of(pids, arenaBytes);
        long limit = container.memoryLimit();
        long lent = mayRaiseLimit ? ContainerLoan.lend(container, needed) : 0;
        if (lent < needed
                && pids.stream().mapToLong(ContainerRoom::unreclaimableBytes).sum() + needed > limit + lent) {
            throw new ForensicsException("recording may take " + Units.formatBytes(needed)
                    + ", and less is left of the container's memory limit of " + Units.formatBytes(limit)
                    + ". Raise the limit.");
        }
    }

    @Override
    public void makeFor(List<Integer> pids) {
        if (mayRaiseLimit && !pids.isEmpty()) {
            ContainerLoan.lend(container, RecordingCost.of(pids, arenaBytes));
        }
    }

    /** Its share, so that the pages which workers have in common count once. */
    private static long unreclaimableBytes(int pid) {
        return ProcFiles.statusBytes(pid, "VmPTE")
                + ProcFiles.text(pid, "smaps_rollup")
                        .lines()
                        .filter(line -> line.startsWith("Pss_Anon:") || line.startsWith("Pss_Shmem:"))
                        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
                        .sum();
    }
}

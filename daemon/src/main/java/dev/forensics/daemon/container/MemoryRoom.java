package dev.forensics.daemon.container;

import dev.forensics.daemon.host.ProcessId;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.Units;
import dev.forensics.linux.proc.ProcFiles;
import java.util.List;
import java.util.stream.Stream;

/** What recording may take of a container's memory limit, to which the kernel charges the agent and its buffers. */
public record MemoryRoom(RunningContainer container, long arenaBytes, boolean mayRaiseLimit) {
    private static final long MIB = 1 << 20;
    private static final int LIMIT_PER_ARENA = 32;
    /** The agent's data, and the blocks that stay resident between uses. */
    private static final long BYTES_PER_PROCESS = 4 << 20;

    private static final long BYTES_PER_THREAD = 128 << 10;

    /** A {@code limit} of zero is none. */
    public static long arenaWithin(long limit, long configured) {
        return limit == 0 ? configured : Math.min(configured, Math.max(1, limit / LIMIT_PER_ARENA / MIB) * MIB);
    }

    /** Throws unless there is room, or it can be made, for recording all the container's processes. */
    public void require() {
        int init = container.init().pid();
        List<Integer> pids = Stream.concat(Stream.of(init), ProcessId.descendantsOf(init).stream())
                .toList();
        long needed = neededFor(pids);
        long limit = container.memoryLimit();
        long lent = mayRaiseLimit ? lend(needed) : 0;
        if (lent < needed
                && pids.stream().mapToLong(MemoryRoom::unreclaimableBytes).sum() + needed > limit + lent) {
            throw new ForensicsException("recording may take " + Units.formatBytes(needed)
                    + ", and less is left of the container's memory limit of " + Units.formatBytes(limit)
                    + ". Raise the limit.");
        }
    }

    public void makeFor(List<Integer> pids) {
        if (mayRaiseLimit && !pids.isEmpty()) {
            lend(neededFor(pids));
        }
    }

    /** Returns by how much the limit is raised. */
    private long lend(long needed) {
        return MemoryLoan.lend(container, (needed + MIB - 1) / MIB * MIB);
    }

    private long neededFor(List<Integer> pids) {
        return arenaBytes
                + pids.stream()
                        .mapToLong(pid -> BYTES_PER_PROCESS
                                + BYTES_PER_THREAD * ProcFiles.threads(pid).size())
                        .sum();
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

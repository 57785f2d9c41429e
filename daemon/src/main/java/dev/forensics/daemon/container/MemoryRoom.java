package dev.forensics.daemon.container;

import dev.forensics.daemon.host.ProcessId;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.Units;
import dev.forensics.linux.proc.ProcFiles;
import java.util.List;
import java.util.stream.Stream;

/** What recording may take of a container's memory limit, to which the kernel charges the agent and its buffers. */
public final class MemoryRoom {
    private static final long SMALLEST_ARENA = 1 << 20;
    private static final int LIMIT_PER_ARENA = 32;
    /** The agent's data, and the blocks that stay resident between uses. */
    private static final long BYTES_PER_PROCESS = 4 << 20;

    private static final long BYTES_PER_THREAD = 128 << 10;

    private MemoryRoom() {}

    /** A {@code limit} of zero is none. */
    public static long arenaBytes(long limit, long configured) {
        return limit == 0
                ? configured
                : Math.min(configured, Math.max(1, limit / LIMIT_PER_ARENA / SMALLEST_ARENA) * SMALLEST_ARENA);
    }

    /** Throws unless the limit has room for recording the process and its descendants. */
    public static void require(int init, long limit, long arenaBytes) {
        if (limit == 0) {
            return;
        }
        List<Integer> pids = Stream.concat(Stream.of(init), ProcessId.descendantsOf(init).stream())
                .toList();
        long needed = arenaBytes
                + pids.stream()
                        .mapToLong(pid -> BYTES_PER_PROCESS
                                + BYTES_PER_THREAD * ProcFiles.threads(pid).size())
                        .sum();
        if (pids.stream().mapToLong(MemoryRoom::unreclaimableBytes).sum() + needed > limit) {
            throw new ForensicsException("recording may take " + Units.formatBytes(needed)
                    + ", and less is left of the container's memory limit of " + Units.formatBytes(limit)
                    + ". Raise the limit.");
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

package dev.forensics.daemon.memory;

import dev.forensics.daemon.host.ProcessId;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.Kernel;
import java.util.List;
import java.util.stream.Stream;

/** What the kernel may charge to a service for being recorded, and how much of that is lent. */
final class RecordingCost {
    static final long MIB = 1 << 20;
    /** The agent's data, and the blocks that stay resident between uses. */
    private static final long BYTES_PER_PROCESS = 4 << 20;

    private static final long BYTES_PER_THREAD = 128 << 10;
    private static final int LIMIT_PER_LOAN = 8;
    private static final long LARGEST_SMALL_LOAN = 32 << 20;

    private RecordingCost() {}

    /** In whole mebibytes. */
    static long of(List<Integer> pids, long arenaBytes) {
        long agents = pids.stream()
                .mapToLong(pid -> BYTES_PER_PROCESS
                        + BYTES_PER_THREAD * ProcFiles.threads(pid).size())
                .sum();
        return (arenaBytes + agents + MIB - 1) / MIB * MIB;
    }

    /** Without a bound, a service could gain any amount of memory by forking. */
    static long largestLoan(long limit) {
        return Math.max(LARGEST_SMALL_LOAN, Kernel.pageStart(limit / LIMIT_PER_LOAN));
    }

    static List<Integer> treeOf(int pid) {
        return Stream.concat(Stream.of(pid), ProcessId.descendantsOf(pid).stream())
                .toList();
    }
}

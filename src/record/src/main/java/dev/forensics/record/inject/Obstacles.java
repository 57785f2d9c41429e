package dev.forensics.record.inject;

import dev.forensics.agent.Abi;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.TaskStat;
import dev.forensics.record.image.AgentImage;
import dev.forensics.record.sandbox.SeccompCheck;
import java.util.List;

/** The reasons not to attach that /proc shows, so that a refusal need not even stop the process. */
public final class Obstacles {
    private static final String IO_URING = "anon_inode:[io_uring]";

    private Obstacles() {}

    public static void requireNone(int pid) {
        TaskStat first = TaskStat.of(pid)
                .filter(stat -> !stat.hasProcessEnded())
                .orElseThrow(() -> refusal(pid, "is not running. Check the pid."));
        if (first.hasEnded()) {
            throw refusal(
                    pid,
                    "has lost its first thread, through which its files are reached."
                            + " Start it with `forensics run` instead.");
        }
        if (ProcFiles.field(pid, "status", "x86_Thread_features").contains("shstk")) {
            throw refusal(pid, "uses a shadow stack, which the agent's signal delivery would violate.");
        }
        ProcFiles.threads(pid).forEach(SeccompCheck::refuseStrictMode);
        if (ProcFiles.descriptors(pid).stream()
                .anyMatch(number -> ProcFiles.link(pid, "fd/" + number).equals(IO_URING))) {
            throw asynchronous(pid, "io_uring");
        }
        requireNoneIn(pid, MapsEntry.parse(ProcFiles.bytes(pid, "maps")));
    }

    /** Cheap enough to be repeated once the process is stopped. */
    static void requireNoneIn(int pid, List<MapsEntry> maps) {
        boolean hadAgent = maps.stream()
                .anyMatch(entry ->
                        entry.start() == Abi.TEXT_START && entry.path().startsWith("/memfd:" + AgentImage.NAME));
        for (MapsEntry entry : maps) {
            if (entry.path().equals(IO_URING)) {
                throw asynchronous(pid, "io_uring");
            }
            if (entry.path().startsWith("/[aio]")) {
                throw asynchronous(pid, "AIO context");
            }
            if (!hadAgent && entry.start() < Abi.AGENT_END && entry.end() > Abi.AGENT_START) {
                throw refusal(pid, "has memory at 0x" + Long.toHexString(entry.start()) + ", where the agent goes.");
            }
        }
    }

    private static ForensicsException asynchronous(int pid, String what) {
        return refusal(
                pid,
                "has a live " + what + ", through which its memory changes at any time."
                        + " Start it with `forensics run`, so that it takes its fallback.");
    }

    private static ForensicsException refusal(int pid, String reason) {
        return new ForensicsException("process " + pid + " " + reason);
    }
}

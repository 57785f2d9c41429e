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
        requireNoneIn(pid, MapsEntry.parse(ProcFiles.bytes(pid, "maps")));
    }

    /** Cheap enough to be repeated once the process is stopped. */
    static void requireNoneIn(int pid, List<MapsEntry> maps) {
        boolean hadAgent = maps.stream()
                .anyMatch(entry ->
                        entry.start() == Abi.TEXT_START && entry.path().startsWith("/memfd:" + AgentImage.NAME));
        for (MapsEntry entry : maps) {
            if (!hadAgent && entry.start() < Abi.AGENT_END && entry.end() > Abi.AGENT_START) {
                throw refusal(pid, "has memory at 0x" + Long.toHexString(entry.start()) + ", where the agent goes.");
            }
        }
    }

    private static ForensicsException refusal(int pid, String reason) {
        return new ForensicsException("process " + pid + " " + reason);
    }
}

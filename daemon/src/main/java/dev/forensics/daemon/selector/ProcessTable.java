package dev.forensics.daemon.selector;

import dev.forensics.daemon.host.Posix;
import dev.forensics.linux.proc.ProcFiles;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The machine's processes, for all selectors together. A process execs and changes its cgroup mostly when it is new, so
 * an old one is read again only now and then.
 */
public final class ProcessTable {
    private static final int ROUNDS_WHILE_NEW = 3;
    private static final int ROUNDS_BETWEEN_READS = 5;

    /** {@code cgroups} has the path in the unified hierarchy, and in systemd's own on a machine with cgroup v1. */
    public record Entry(int pid, String executable, List<String> cgroups) {
        static Entry read(int pid) {
            String executable = executableOf(pid);
            if (executable.isEmpty()) {
                return new Entry(pid, "", List.of());
            }
            return new Entry(
                    pid,
                    executable,
                    ProcFiles.text(pid, "cgroup")
                            .lines()
                            .map(line -> line.split(":", 3))
                            .filter(parts ->
                                    parts.length == 3 && (parts[1].isEmpty() || parts[1].equals("name=systemd")))
                            .map(parts -> parts[2])
                            .toList());
        }
    }

    private record Seen(Entry entry, long firstRound) {}

    private Map<Integer, Seen> seen = Map.of();
    private long round;

    /** Without kernel threads, the daemon itself, and processes that it may not look at. */
    public List<Entry> scan() {
        round++;
        Map<Integer, Seen> next = new LinkedHashMap<>();
        for (int pid : ProcFiles.allProcesses()) {
            Seen old = seen.get(pid);
            if (old == null) {
                next.put(pid, new Seen(Entry.read(pid), round));
            } else if (round - old.firstRound < ROUNDS_WHILE_NEW || (round + pid) % ROUNDS_BETWEEN_READS == 0) {
                next.put(pid, new Seen(Entry.read(pid), old.firstRound));
            } else {
                next.put(pid, old);
            }
        }
        seen = next;
        return next.values().stream()
                .map(Seen::entry)
                .filter(ProcessTable::maySelect)
                .toList();
    }

    /** The same for a few processes, as they are now. */
    public static List<Entry> read(Collection<Integer> pids) {
        return pids.stream().map(Entry::read).filter(ProcessTable::maySelect).toList();
    }

    /** Empty for a kernel thread, and for a process that has ended or may not be looked at. */
    public static String executableOf(int pid) {
        return ProcFiles.link(pid, "exe").replace(" (deleted)", "");
    }

    private static boolean maySelect(Entry entry) {
        return !entry.executable.isEmpty() && entry.pid != Posix.PID;
    }
}

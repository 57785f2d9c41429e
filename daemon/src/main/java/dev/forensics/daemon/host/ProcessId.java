package dev.forensics.daemon.host;

import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.TaskStat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A pid with its start time, in clock ticks since boot, which together name one process for good. */
public record ProcessId(int pid, long startTicks) {
    private static final int DEEPEST_TREE = 4096;

    /** Empty if the process has ended, even if nobody has waited for it yet. */
    public static Optional<ProcessId> of(int pid) {
        return TaskStat.of(pid)
                .filter(stat -> !stat.hasProcessEnded())
                .map(stat -> new ProcessId(pid, stat.startTicks()));
    }

    /** Zero if the process is gone. */
    public static int parentOf(int pid) {
        return TaskStat.of(pid).map(TaskStat::parent).orElse(0);
    }

    /** The real uid, or -1 if the process is gone. */
    public static int userOf(int pid) {
        List<String> ids = ProcFiles.field(pid, "status", "Uid");
        return ids.isEmpty() ? -1 : Integer.parseUnsignedInt(ids.get(0));
    }

    public boolean stillRuns() {
        return of(pid).equals(Optional.of(this));
    }

    public Duration age() {
        try {
            double uptime =
                    Double.parseDouble(Files.readString(Path.of("/proc/uptime")).split(" ", -1)[0]);
            return Duration.ofMillis((long) (uptime * 1000) - startTicks * 1000 / TaskStat.TICKS_PER_SECOND);
        } catch (IOException e) {
            throw Failures.cannot("read /proc/uptime", e);
        }
    }

    /** The process, its parent, and so on. */
    public static IntStream lineOf(int pid) {
        return IntStream.iterate(pid, next -> next != 0, ProcessId::parentOf).limit(DEEPEST_TREE);
    }

    /** These lists may skip a child while another ends, and not every kernel has them. Only an empty one is sure. */
    private static boolean isSurelyChildless(int pid) {
        return Files.exists(Path.of("/proc/thread-self/children"))
                && ProcFiles.threads(pid).stream()
                        .allMatch(tid -> ProcFiles.bytes(pid, "task/" + tid + "/children").length == 0);
    }

    /** Parents before their children. */
    public static List<Integer> descendantsOf(int pid) {
        if (isSurelyChildless(pid)) {
            return List.of();
        }
        Map<Integer, List<Integer>> children =
                ProcFiles.allProcesses().stream().collect(Collectors.groupingBy(ProcessId::parentOf));
        List<Integer> found = new ArrayList<>(List.of(pid));
        for (int next = 0; next < found.size(); next++) {
            found.addAll(Objects.requireNonNullElse(children.remove(found.get(next)), List.of()));
            found.remove(Integer.valueOf(Posix.PID));
        }
        return found.subList(1, found.size());
    }
}

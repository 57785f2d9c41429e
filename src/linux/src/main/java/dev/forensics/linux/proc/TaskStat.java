package dev.forensics.linux.proc;

import java.util.List;
import java.util.Optional;

/**
 * What /proc/PID/stat says of a task. Times are in clock ticks.
 *
 * @param cpuTicks used by its process, and by the children that it has waited for
 * @param startTicks since boot
 * @param isKernelWorker a thread that the kernel has added to a process, as for io_uring, and that runs none of its code
 * @param isOnlyForked it has not run a program of its own since its fork
 */
public record TaskStat(
        char state,
        int parent,
        long cpuTicks,
        int threads,
        long startTicks,
        long minorFaults,
        boolean isKernelWorker,
        boolean isOnlyForked) {
    public static final int TICKS_PER_SECOND = 100;

    private static final int PARENT = 1;
    private static final int FLAGS = 6;
    private static final int MINOR_FAULTS = 7;
    private static final int FIRST_TIME = 11;
    private static final int TIMES = 4;
    private static final int THREADS = 17;
    private static final int START = 19;
    private static final long PF_IO_WORKER = 0x10;
    private static final long PF_FORKNOEXEC = 0x40;

    /** Empty if the task is gone. */
    public static Optional<TaskStat> of(int tid) {
        String text = ProcFiles.text(tid, "stat");
        // The name before these fields may itself hold spaces and parentheses.
        List<String> fields =
                List.of(text.substring(text.lastIndexOf(')') + 1).strip().split(" ", -1));
        if (fields.size() <= START) {
            return Optional.empty();
        }
        return Optional.of(new TaskStat(
                fields.get(0).charAt(0),
                Integer.parseInt(fields.get(PARENT)),
                fields.stream()
                        .skip(FIRST_TIME)
                        .limit(TIMES)
                        .mapToLong(Long::parseLong)
                        .sum(),
                Integer.parseInt(fields.get(THREADS)),
                Long.parseLong(fields.get(START)),
                Long.parseLong(fields.get(MINOR_FAULTS)),
                (Long.parseLong(fields.get(FLAGS)) & PF_IO_WORKER) != 0,
                (Long.parseLong(fields.get(FLAGS)) & PF_FORKNOEXEC) != 0));
    }

    public boolean hasEnded() {
        return state == 'Z' || state == 'X';
    }

    /** A process lives on after its first thread while it has others. */
    public boolean hasProcessEnded() {
        return hasEnded() && threads <= 1;
    }

    /** By a signal or a debugger. */
    public boolean isStopped() {
        return state == 'T' || state == 't';
    }
}

package dev.forensics.tests.faults;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.PidHandle;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.record.ServiceRecorder;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import org.awaitility.Awaitility;

/** Deadlines, and signals for the processes that a test has started. */
final class Waiting {
    static final Duration DEADLINE = Duration.ofSeconds(Long.getLong("forensics.deadline", 90));

    private Waiting() {}

    /** {@code state} is shown if the condition never comes true. */
    static <T> void until(String what, Callable<T> state, Predicate<T> condition) {
        Awaitility.await(what)
                .atMost(DEADLINE)
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(25))
                .until(state, condition);
    }

    /** A status tells of the recorder's last look, so this has it look at what the agents have done since. */
    static void forExactness(ServiceRecorder recorder) {
        recorder.collectOutput();
        until("exactness", recorder::status, status -> status.modes().observedGroups() == 0);
    }

    static Thread threadNamed(String name) {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals(name))
                .findFirst()
                .orElseThrow();
    }

    static void signal(long pid, int signal) {
        try (PidHandle handle = PidHandle.open((int) pid)) {
            handle.signal(signal);
        }
    }

    static void stop(int pid) {
        until(
                "the stop",
                () -> {
                    // A daemon that has just traced a process wakes itself.
                    signal(pid, Signals.SIGSTOP);
                    return ProcFiles.field(pid, "status", "State");
                },
                state -> state.contains("T"));
    }

    /** With its descendants. */
    static void kill(Process process) {
        List<ProcessHandle> children = process.descendants().toList();
        process.toHandle().destroyForcibly();
        children.forEach(ProcessHandle::destroyForcibly);
        process.onExit().join();
    }
}

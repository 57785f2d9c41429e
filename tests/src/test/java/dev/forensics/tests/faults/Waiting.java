package dev.forensics.tests.faults;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.PidHandle;
import dev.forensics.linux.proc.ProcFiles;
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
        signal(pid, Signals.SIGSTOP);
        until("the stop", () -> ProcFiles.field(pid, "status", "State"), state -> state.contains("T"));
    }

    /** With its descendants. */
    static void kill(Process process) {
        List<ProcessHandle> children = process.descendants().toList();
        process.toHandle().destroyForcibly();
        children.forEach(ProcessHandle::destroyForcibly);
        process.onExit().join();
    }
}

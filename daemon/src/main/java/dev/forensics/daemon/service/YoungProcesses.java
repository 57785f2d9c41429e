package dev.forensics.daemon.service;

import dev.forensics.daemon.host.ProcessId;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.TaskStat;
import java.time.Duration;
import java.util.List;

/** Whether a selected process is the service yet, or still something that is about to become it. */
final class YoungProcesses {
    /** A process that has not moved on by then is taken as it is. */
    private static final Duration GRACE = Duration.ofMillis(300);

    private YoungProcesses() {}

    /** {@code mayBeHelper} if it may be a reload command or a health check, which is not worth attaching if it is short. */
    static boolean isReady(ProcessId process, boolean mayBeHelper) {
        int pid = process.pid();
        String executable = ProcFiles.link(pid, "exe");
        List<String> command = ProcFiles.commandLine(pid);
        if (isBeingSetUp(pid, executable, command)) {
            return false;
        }
        // A process has no arguments while the kernel is loading its program.
        return !(mayBeHelper || command.isEmpty() || isLauncher(executable, command) || awaitsExec(pid, executable))
                || process.age().compareTo(GRACE) >= 0;
    }

    /** Such a process builds the service's sandbox, with the manager's privileges and secrets. */
    private static boolean isBeingSetUp(int pid, String executable, List<String> command) {
        // systemd puts parentheses around the name meanwhile.
        return ProcFiles.text(pid, "comm").startsWith("(")
                || isNamed(executable, "systemd-executor")
                || (command.size() == 2
                        && isNamed(command.get(0), "runc")
                        && command.get(1).equals("init"));
    }

    /** It is about to ask for a recording from its first instruction. */
    private static boolean isLauncher(String executable, List<String> command) {
        int run = command.indexOf("run");
        return isNamed(executable, "forensics-launch")
                || (run > 0
                        && (isNamed(command.get(run - 1), "forensics")
                                || isNamed(command.get(run - 1), "forensics-launch")));
    }

    /** A daemon that has forked itself into the background has a parent with another program. */
    private static boolean awaitsExec(int pid, String executable) {
        return TaskStat.of(pid)
                .filter(stat -> stat.isOnlyForked()
                        && ProcFiles.link(stat.parent(), "exe").equals(executable))
                .isPresent();
    }

    private static boolean isNamed(String path, String name) {
        return path.equals(name) || path.endsWith("/" + name);
    }
}

package dev.forensics.daemon.container;

import dev.forensics.daemon.host.Posix;
import dev.forensics.daemon.host.ProcessId;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.ProcFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * The parent of a container's first process.
 *
 * @param root its root directory, as the daemon reaches it
 * @param directory its working directory, likewise
 */
record Monitor(boolean isConmon, List<String> arguments, Path root, Path directory) {
    private static final int CAP_SYS_ADMIN = 21;

    static Optional<Monitor> of(int pid) {
        String executable = ProcFiles.link(pid, "exe").replace(" (deleted)", "");
        String name = executable.substring(executable.lastIndexOf('/') + 1);
        boolean isConmon = name.equals("conmon");
        // Shims such as Kata's and gVisor's run their containers under another kernel.
        if (!(isConmon || name.equals("containerd-shim-runc-v2")) || !isTrusted(pid)) {
            return Optional.empty();
        }
        Path proc = Path.of("/proc/" + pid);
        return Optional.of(
                new Monitor(isConmon, ProcFiles.commandLine(pid), proc.resolve("root"), proc.resolve("cwd")));
    }

    /** Anyone can give a program such a name, and so can root in a container. */
    private static boolean isTrusted(int pid) {
        return ProcessId.userOf(pid) == Posix.UID
                && ProcFiles.field(pid, "status", "NSpid").size() == 1
                && (Posix.UID != 0 || mayMakeContainers(pid));
    }

    /** Root in a pod with the host's pids may not. Capabilities in a user namespace of its own do not count. */
    private static boolean mayMakeContainers(int pid) {
        return ProcFiles.field(pid, "status", "CapEff").stream()
                        .anyMatch(mask -> (Long.parseUnsignedLong(mask, 16) >>> CAP_SYS_ADMIN & 1) != 0)
                && ProcFiles.link(pid, "ns/user").equals(ProcFiles.link(Posix.PID, "ns/user"));
    }

    String option(String flag) {
        int at = arguments.indexOf(flag);
        if (at < 0 || at + 1 == arguments.size()) {
            throw new ForensicsException("its parent was started without " + flag + ".");
        }
        return arguments.get(at + 1);
    }

    /** /var/run is often an absolute link, which would lead back to the daemon's own root. */
    Path file(String path) {
        return Path.of(root + "/" + path.replaceFirst("^/var/run/", "/run/"));
    }
}

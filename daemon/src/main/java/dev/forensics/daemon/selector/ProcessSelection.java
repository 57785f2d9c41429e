package dev.forensics.daemon.selector;

import dev.forensics.daemon.host.Posix;
import dev.forensics.daemon.host.ProcessId;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.FileStatus;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Which processes a selector means. */
public final class ProcessSelection {
    private static final int LONGEST_PID_FILE_BYTES = 64;
    private static final int NO_FOLLOW = 0x20000;
    /** For file systems with coarse times, and a file that is written just before a fork. */
    private static final Duration PID_FILE_SLACK = Duration.ofSeconds(5);

    private ProcessSelection() {}

    public static List<Integer> find(ProcessSelector selector, List<ProcessTable.Entry> table) {
        return selector.kind() == ProcessSelector.Kind.PID_FILE
                ? readPidFile(selector.value()).stream().toList()
                : table.stream()
                        .filter(matcher(selector))
                        .map(ProcessTable.Entry::pid)
                        .toList();
    }

    /** Looks at the process as it is now. */
    public static boolean matches(ProcessSelector selector, int pid) {
        return find(selector, List.of(ProcessTable.Entry.read(pid))).contains(pid);
    }

    private static Predicate<ProcessTable.Entry> matcher(ProcessSelector selector) {
        String value = selector.value();
        if (selector.kind() == ProcessSelector.Kind.EXECUTABLE) {
            String target = resolved(value);
            return entry ->
                    entry.executable().equals(value) || entry.executable().equals(target);
        }
        Predicate<String> isInside = selector.kind() == ProcessSelector.Kind.UNIT
                ? path -> isInUnit(path, value, Posix.UID)
                : path -> isInCgroup(path, value);
        return entry -> entry.cgroups().stream().anyMatch(isInside);
    }

    private static String resolved(String path) {
        try {
            return Path.of(path).toRealPath().toString();
        } catch (IOException notInThisNamespace) {
            return path;
        }
    }

    static boolean isInCgroup(String path, String cgroup) {
        return path.equals(cgroup) || path.startsWith(cgroup + "/");
    }

    /** Below another unit, such as a container or someone else's user manager, anyone can make a cgroup of any name. */
    static boolean isInUnit(String path, String unit, int daemonUid) {
        for (String part : path.split("/", -1)) {
            if (part.equals(unit)) {
                return true;
            } else if (!part.isEmpty() && !part.endsWith(".slice") && !part.equals("user@" + daemonUid + ".service")) {
                return false;
            }
        }
        return false;
    }

    /** A service can write any number there, so the file may name only a process of its own owner, and none newer than itself. */
    private static Optional<Integer> readPidFile(String path) {
        if (!Files.isRegularFile(Path.of(path), LinkOption.NOFOLLOW_LINKS)) {
            return Optional.empty();
        }
        return Descriptor.open(path, Descriptor.READ_ONLY | NO_FOLLOW).flatMap(file -> {
            try (file) {
                byte[] bytes = new byte[LONGEST_PID_FILE_BYTES];
                int length = Math.max(0, file.read(0, bytes, 0, bytes.length));
                String first = new String(bytes, 0, length, StandardCharsets.US_ASCII)
                        .strip()
                        .split("\\s", -1)[0];
                return file.status()
                        .filter(status -> first.matches("[1-9][0-9]{0,8}"))
                        .flatMap(status ->
                                ProcessId.of(Integer.parseInt(first)).filter(process -> mayName(status, process)))
                        .map(ProcessId::pid);
            }
        });
    }

    private static boolean mayName(FileStatus file, ProcessId process) {
        Instant written = Instant.EPOCH.plusNanos(file.modifiedNs());
        return process.pid() != Posix.PID
                && (file.owner() == 0 || file.owner() == ProcessId.userOf(process.pid()))
                && Instant.now().minus(process.age()).isBefore(written.plus(PID_FILE_SLACK));
    }
}

package dev.forensics.linux.proc;

import dev.forensics.linux.sys.FileStatus;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What the kernel's ptrace access check looks at in a process. Ids are as the reader's user namespace has them.
 *
 * @param users the real, effective, saved and file system uid
 * @param userNamespaces its own, then the ancestors
 * @param namespaceRoot the uid that is root in its user namespace, or negative
 * @param memoryUser the owner of its /proc/PID/mem
 * @param label what a security module such as AppArmor or SELinux calls it, or empty
 */
public record Credentials(
        List<Long> users,
        List<Long> groups,
        long permitted,
        long effective,
        List<Namespace> userNamespaces,
        List<Namespace> pidNamespaces,
        long namespaceRoot,
        long memoryUser,
        long memoryGroup,
        String label) {

    /** Empty if the process is gone. */
    public static Optional<Credentials> of(int pid) {
        Map<String, List<String>> status = ProcFiles.text(pid, "status")
                .lines()
                .filter(line -> line.matches("(Uid|Gid|CapPrm|CapEff):.*"))
                .map(line -> List.of(line.split(":?\\s+", -1)))
                .collect(Collectors.toMap(words -> words.get(0), words -> words.subList(1, words.size())));
        if (status.size() < 4) {
            return Optional.empty();
        }
        return FileStatus.ofPath("/proc/" + pid + "/mem")
                .map(memory -> new Credentials(
                        numbers(status.get("Uid"), 10),
                        numbers(status.get("Gid"), 10),
                        numbers(status.get("CapPrm"), 16).get(0),
                        numbers(status.get("CapEff"), 16).get(0),
                        Namespace.chainOf(pid, "user"),
                        Namespace.chainOf(pid, "pid"),
                        namespaceRootOf(pid),
                        Integer.toUnsignedLong(memory.owner()),
                        Integer.toUnsignedLong(memory.group()),
                        ProcFiles.text(pid, "attr/current").strip()));
    }

    private static List<Long> numbers(@Nullable List<String> words, int radix) {
        return Objects.requireNonNull(words).stream()
                .map(word -> Long.parseUnsignedLong(word, radix))
                .toList();
    }

    private static long namespaceRootOf(int pid) {
        // To a reader in the same namespace, the map shows the parent's ids.
        if (ProcFiles.link(pid, "ns/user")
                .equals(ProcFiles.link((int) ProcessHandle.current().pid(), "ns/user"))) {
            return 0;
        }
        return ProcFiles.text(pid, "uid_map")
                .lines()
                .map(line -> numbers(List.of(line.strip().split("\\s+", -1)), 10))
                .filter(range -> range.get(0) == 0)
                .mapToLong(range -> range.get(1))
                .findFirst()
                .orElse(-1);
    }

    /** Whether all of its uids are this one, and all of its gids that one. */
    public boolean isOnly(long user, long group) {
        return users.stream().allMatch(id -> id == user) && groups.stream().allMatch(id -> id == group);
    }

    public long realUser() {
        return users.get(0);
    }

    public long realGroup() {
        return groups.get(0);
    }
}

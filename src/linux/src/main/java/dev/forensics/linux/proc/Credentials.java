package dev.forensics.linux.proc;

import dev.forensics.linux.sys.FileStatus;
import java.util.List;
import java.util.Optional;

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

    private static final String OWN_USER_NAMESPACE =
            ProcFiles.link((int) ProcessHandle.current().pid(), "ns/user");

    /** Empty if the process is gone. */
    public static Optional<Credentials> of(int pid) {
        String status = ProcFiles.text(pid, "status");
        List<String> effective = ProcFiles.wordsAfter("CapEff:", status);
        if (effective.isEmpty()) {
            return Optional.empty();
        }
        return FileStatus.ofPath("/proc/" + pid + "/mem")
                .map(memory -> new Credentials(
                        numbers(ProcFiles.wordsAfter("Uid:", status), 10),
                        numbers(ProcFiles.wordsAfter("Gid:", status), 10),
                        numbers(ProcFiles.wordsAfter("CapPrm:", status), 16).get(0),
                        numbers(effective, 16).get(0),
                        Namespace.chainOf(pid, "user"),
                        Namespace.chainOf(pid, "pid"),
                        namespaceRootOf(pid),
                        Integer.toUnsignedLong(memory.owner()),
                        Integer.toUnsignedLong(memory.group()),
                        ProcFiles.text(pid, "attr/current").strip()));
    }

    private static List<Long> numbers(List<String> words, int radix) {
        return words.stream().map(word -> Long.parseUnsignedLong(word, radix)).toList();
    }

    private static long namespaceRootOf(int pid) {
        // To a reader in the same namespace, the map shows the parent's ids.
        if (ProcFiles.link(pid, "ns/user").equals(OWN_USER_NAMESPACE)) {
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

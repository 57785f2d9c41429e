package dev.forensics.daemon.selector;

import dev.forensics.trace.manifest.ContainerIdentity;
import java.util.List;
import java.util.Optional;

/** How the daemon finds a service's processes. Selectors that mean the same are equal. */
public interface ProcessSelector {
    /** The pids that it means now. */
    List<Integer> find(List<ProcessTable.Entry> table);

    /** Where its new processes show, as the file system is now. */
    Lookout lookout();

    /** The key and the value, as {@code --check-config} shows them. */
    String describe();

    /** If no selector does, the daemon does not scan the machine's processes, and passes an empty table. */
    default boolean needsTable() {
        return true;
    }

    /** Whether any user can start a process that it selects. */
    default boolean isOpenToAnyUser() {
        return false;
    }

    /** Whether it also selects the short commands that run beside a service, such as a health check. */
    default boolean includesHelpers() {
        return false;
    }

    /** The one container that it means, if it does. */
    default Optional<ContainerIdentity> container() {
        return Optional.empty();
    }

    /** Looks at the process as it is now. */
    default boolean matches(int pid) {
        return find(List.of(ProcessTable.Entry.read(pid))).contains(pid);
    }
}

package dev.forensics.daemon.memory;

import java.util.List;

/** The room for recording within a service's memory limit. */
public interface MemoryRoom {
    /** Before an attach of a process and its descendants. Throws if recording them must wait for room. */
    void require(int pid);

    /** For all the processes that are recorded now. */
    void makeFor(List<Integer> pids);
}

package dev.forensics.replay.inspect;

import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** A process and its ancestors: replay reaches a young child only through its parent's fork. */
public record Lineage(Set<Integer> pids) {
    public static Lineage of(Manifest manifest, int pid) {
        Map<Integer, Integer> parents = new HashMap<>();
        manifest.processes().forEach(process -> parents.put(process.pid(), process.parentPid()));
        Set<Integer> pids = new HashSet<>();
        Integer next = pid;
        while (next != null && pids.add(next)) {
            next = parents.get(next);
        }
        return new Lineage(pids);
    }

    /** The last process with this pid. Zero means the one that crashed, else the first. */
    public static ProcessInfo process(Manifest manifest, int pid) {
        return (pid == 0
                        ? manifest.mainProcess()
                        : manifest.processes().stream()
                                .filter(process -> process.pid() == pid)
                                .reduce((earlier, later) -> later))
                .orElseThrow(() ->
                        new ForensicsException("the incident has no process " + pid + "; 'forensics info' lists them"));
    }

    public boolean isIn(Manifest.CheckpointInfo checkpoint) {
        return checkpoint.processes().stream().anyMatch(process -> pids.contains(process.pid()));
    }
}

package dev.forensics.replay.stream;

import dev.forensics.trace.manifest.Manifest;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** A process and its ancestors: replay reaches a young child only through its parent's fork. */
public record ProcessAncestry(Set<Integer> pids) {
    public static ProcessAncestry of(Manifest manifest, int pid) {
        Map<Integer, Integer> parents = new HashMap<>();
        manifest.processes().forEach(process -> parents.put(process.pid(), process.parentPid()));
        Set<Integer> pids = new HashSet<>();
        Integer next = pid;
        while (next != null && pids.add(next)) {
            next = parents.get(next);
        }
        return new ProcessAncestry(pids);
    }

    public boolean isIn(Manifest.CheckpointInfo checkpoint) {
        return checkpoint.processes().stream().anyMatch(process -> pids.contains(process.pid()));
    }
}

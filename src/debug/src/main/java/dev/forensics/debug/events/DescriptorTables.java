package dev.forensics.debug.events;

import dev.forensics.trace.checkpoint.Checkpoint;
import java.util.HashMap;
import java.util.Map;

/** The names of each process's descriptors, which pass between its exact and its observed stretches. */
final class DescriptorTables {
    private final Map<Long, DescriptorNames> tables = new HashMap<>();

    DescriptorNames of(long process) {
        return tables.computeIfAbsent(process, serial -> new DescriptorNames(Map.of()));
    }

    void adopt(Checkpoint checkpoint) {
        checkpoint.processes().forEach(image -> tables.put(image.serial(), new DescriptorNames(image.descriptors())));
    }

    /** Unless the child has some already. */
    void inherit(long parent, long child) {
        if (!tables.containsKey(child)) {
            tables.put(child, of(parent).copy());
        }
    }

    /** For when calls were missed. No name is better than that of an earlier connection with the same number. */
    void forget(long process) {
        tables.put(process, new DescriptorNames(Map.of()));
    }
}

package dev.forensics.daemon.container;

import dev.forensics.daemon.host.ProcessId;
import dev.forensics.trace.manifest.ContainerIdentity;
import java.util.Map;

/**
 * One start of a container.
 *
 * @param id the runtime's
 * @param init its first process
 * @param annotations its pod's. Without a pod they are its own and its labels, since Docker long had only labels.
 * @param memoryLimit in bytes, or zero for none
 * @param lacksLabels the runtime did not answer, and is worth asking again
 */
public record RunningContainer(
        ContainerIdentity identity,
        String id,
        ProcessId init,
        Map<String, String> labels,
        Map<String, String> podLabels,
        Map<String, String> annotations,
        long memoryLimit,
        boolean lacksLabels) {}

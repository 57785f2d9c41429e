package dev.forensics.daemon.container;

import com.fasterxml.jackson.databind.JsonNode;
import dev.forensics.daemon.host.ProcessId;
import dev.forensics.trace.manifest.ContainerIdentity;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** The OCI configuration from which a container was started. */
record Bundle(String id, ProcessId init, JsonNode spec) {
    static Bundle read(Path directory, String id, ProcessId init) {
        return new Bundle(id, init, RuntimeFiles.json(directory.resolve("config.json")));
    }

    String annotation(String key) {
        return spec.path("annotations").path(key).asText("");
    }

    long memoryLimit() {
        return Math.max(0, spec.at("/linux/resources/memory/limit").asLong());
    }

    RunningContainer withoutPod(
            String runtime, String name, String image, String digest, Map<String, String> labels, boolean lacksLabels) {
        Map<String, String> annotations = new HashMap<>(labels);
        annotations.putAll(RuntimeFiles.strings(spec.path("annotations")));
        return new RunningContainer(
                new ContainerIdentity(runtime, "", "", "", name, image, digest),
                id,
                init,
                labels,
                Map.of(),
                OptInKeys.among(annotations),
                memoryLimit(),
                lacksLabels);
    }
}

package dev.forensics.daemon.kubernetes;

import dev.forensics.daemon.host.DaemonJson;
import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.manifest.ContainerIdentity;
import dev.forensics.trace.status.StoredIncident;
import java.nio.charset.StandardCharsets;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;

/**
 * An incident as a request for an Event of {@code events.k8s.io/v1}. Whoever may view a namespace can read its Events, so
 * it has nothing that the program wrote or held, such as the incident's {@code failure}.
 */
record PodEvent(String path, String json) {
    private static final DateTimeFormatter MICROSECONDS = DateTimeFormatter.ofPattern(
                    "uuuu-MM-dd'T'HH:mm:ss.SSSSSS'Z'", Locale.ROOT)
            .withZone(ZoneOffset.UTC);
    private static final int LONGEST_INSTANCE = 128;

    static PodEvent of(StoredIncident incident, ContainerIdentity container, String node) {
        // Whoever made the container chose this text, and it becomes part of a URL.
        if (!container.namespace().matches("[a-z0-9][-a-z0-9]{0,62}")) {
            throw new ForensicsException("the container's namespace is not one that Kubernetes allows.");
        }
        // The same for each try, so that a lost reply makes no second Event.
        UUID name = UUID.nameUUIDFromBytes(
                String.join("/", node, container.podUid(), incident.id()).getBytes(StandardCharsets.UTF_8));
        Map<String, Object> event = Map.ofEntries(
                Map.entry("apiVersion", "events.k8s.io/v1"),
                Map.entry("kind", "Event"),
                Map.entry("metadata", Map.of("name", "forensics." + name)),
                Map.entry("eventTime", MICROSECONDS.format(incident.instant())),
                Map.entry("type", "Warning"),
                Map.entry("reason", "IncidentRecorded"),
                Map.entry("action", "Record"),
                Map.entry("reportingController", "forensics.dev/forensicsd"),
                Map.entry("reportingInstance", node.substring(0, Math.min(node.length(), LONGEST_INSTANCE))),
                Map.entry("regarding", regarding(container)),
                Map.entry(
                        "note",
                        "Container " + container.name() + " (" + incident.cause() + ") left the incident "
                                + incident.id() + " on " + node + ", with signature " + incident.signature()));
        return new PodEvent(
                "/apis/events.k8s.io/v1/namespaces/" + container.namespace() + "/events", DaemonJson.encode(event));
    }

    /** {@code kubectl describe} finds a pod's Events by its uid. */
    private static Map<String, String> regarding(ContainerIdentity container) {
        return Map.of(
                "apiVersion",
                "v1",
                "kind",
                "Pod",
                "namespace",
                container.namespace(),
                "name",
                container.pod(),
                "uid",
                container.podUid(),
                "fieldPath",
                "spec.containers{" + container.name() + "}");
    }
}

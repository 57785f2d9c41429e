package dev.forensics.daemon.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.forensics.daemon.kubernetes.ApiServer.Reply;
import dev.forensics.linux.log.Log;
import dev.forensics.linux.log.LogLevels;
import dev.forensics.trace.manifest.ContainerIdentity;
import dev.forensics.trace.status.StoredIncident;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class PodEventsTest {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final ContainerIdentity CART = in("prod", "cart-0");
    private static final String NO_EVENT = "prod/cart-0/app: no Event for cart-1: ";

    private final List<String> log = new CopyOnWriteArrayList<>();
    private final List<PodEvent> requests = new CopyOnWriteArrayList<>();

    @BeforeEach
    void capture() {
        Log.setOutput((level, source, lines) -> {
            if (source.endsWith("PodEvents")) {
                log.addAll(lines);
            }
        });
        Log.setLevels(LogLevels.parse("info"));
    }

    @AfterEach
    void restore() {
        Log.setLevels(LogLevels.parse("error"));
    }

    private static ContainerIdentity in(String namespace, String pod) {
        return new ContainerIdentity("containerd", namespace, pod, "uid-1", "app", "cart:1", "");
    }

    private static StoredIncident crashOf(@Nullable ContainerIdentity container) {
        Map<String, @Nullable Object> facts = new HashMap<>(Map.of(
                "id", "cart-1",
                "time", "2027-01-01T12:00:00Z",
                "trigger", "exit",
                "exitCode", 1,
                "failure", "KeyError: 'hunter2'",
                "signature", "3fa2"));
        facts.put("container", container);
        return JSON.convertValue(facts, StoredIncident.class);
    }

    private void announce(@Nullable ContainerIdentity container, ApiServer server) {
        PodEvents events = new PodEvents(
                (path, json) -> {
                    requests.add(new PodEvent(path, json));
                    return server.post(path, json);
                },
                "node-a",
                Duration.ZERO);
        events.announce(crashOf(container));
        events.close(PATIENCE);
    }

    @Test
    void anEventNamesThePodAndTheIncidentAndQuotesNothing() throws IOException {
        announce(CART, (path, json) -> new Reply(201, ""));

        assertThat(requests)
                .extracting(PodEvent::path)
                .containsExactly("/apis/events.k8s.io/v1/namespaces/prod/events");
        assertThat(requests.get(0).json()).doesNotContain("hunter2", "KeyError");
        JsonNode event = JSON.readTree(requests.get(0).json());
        assertThat(event.at("/regarding/uid").asText()).isEqualTo("uid-1");
        assertThat(event.path("eventTime").asText()).isEqualTo("2027-01-01T12:00:00.000000Z");
        assertThat(event.path("note").asText())
                .isEqualTo("Container app (exit 1) left the incident cart-1 on node-a, with signature 3fa2");
    }

    @Test
    void aTryWhoseReplyWasLostMakesNoSecondEvent() {
        announce(CART, (path, json) -> switch (requests.size()) {
            case 1 -> new Reply(429, "");
            case 2 -> throw new IOException("timed out");
            default -> new Reply(409, "");
        });

        assertThat(requests).hasSize(3).containsOnly(requests.get(0));
        assertThat(log).containsExactly("prod/cart-0/app: sent an Event for cart-1");
    }

    @Test
    void aRefusalIsOneLineAndIsNotTriedAgain() {
        announce(CART, (path, json) -> new Reply(403, "{\"message\": \"events is forbidden\"}"));

        assertThat(requests).hasSize(1);
        assertThat(log).containsExactly(NO_EVENT + "the API server refuses it with 403: events is forbidden");
    }

    @Test
    void aServerThatKeepsFailingIsGivenUp() {
        announce(CART, (path, json) -> new Reply(503, "no leader\n"));

        assertThat(requests).hasSize(PodEvents.TRIES);
        assertThat(log).containsExactly(NO_EVENT + "the API server answers 503: no leader");
    }

    @Test
    void aServerThatHangsHoldsNobodyUp() {
        CompletableFuture<Boolean> reached = new CompletableFuture<>();
        CompletableFuture<Reply> reply = new CompletableFuture<>();
        PodEvents events = new PodEvents(
                (path, json) -> {
                    reached.complete(true);
                    return reply.join();
                },
                "node-a",
                Duration.ZERO);
        events.announce(crashOf(CART));
        assertThat(reached).succeedsWithin(PATIENCE);
        for (int i = 0; i <= PodEvents.MOST_WAITING; i++) {
            events.announce(crashOf(CART));
        }
        assertThat(log).containsExactly(NO_EVENT + "too many are waiting.");

        reply.complete(new Reply(201, ""));
        events.close(PATIENCE);
        assertThat(log).filteredOn(line -> line.contains("sent")).hasSize(PodEvents.MOST_WAITING + 1);
    }

    @Test
    void onlyAPodInAProperNamespaceGetsOne() {
        announce(null, (path, json) -> new Reply(201, ""));
        announce(in("", ""), (path, json) -> new Reply(201, ""));
        announce(in("a/b", "cart-0"), (path, json) -> new Reply(201, ""));

        assertThat(requests).isEmpty();
        assertThat(log).singleElement().asString().contains("not one that Kubernetes allows");
    }

    @Test
    void beingInAPodIsNotEnoughToSendAny() {
        assertThat(PodEvents.askedForBy(Map.of("KUBERNETES_SERVICE_HOST", "127.0.0.1")))
                .isEmpty();
        assertThat(PodEvents.askedForBy(Map.of("FORENSICS_POD_EVENTS", "on"))).isPresent();
    }

    @Test
    void theServersAddressComesFromThePodsVariables() {
        Map<String, String> ipv6 = Map.of("KUBERNETES_SERVICE_HOST", "::1", "KUBERNETES_SERVICE_PORT", "443");

        assertThat(InClusterApiServer.url(ipv6, "/apis")).hasToString("https://[::1]:443/apis");
        assertThatThrownBy(() -> InClusterApiServer.url(Map.of(), "/apis")).hasMessageContaining("name no API server");
    }
}

package dev.forensics.daemon.kubernetes;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.forensics.daemon.host.Background;
import dev.forensics.daemon.host.Failures;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.trace.manifest.ContainerIdentity;
import dev.forensics.trace.status.StoredIncident;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;

/** Sends the Events one at a time, on a thread that exists only meanwhile and that recording never waits for. */
public final class PodEvents {
    static final int MOST_WAITING = 100;
    static final int TRIES = 7;

    private static final Logger LOG = Log.of(PodEvents.class);
    private static final int LONGEST_MESSAGE = 400;

    private final ApiServer api;
    private final String node;
    private final Duration firstPause;
    private final ThreadPoolExecutor sender = new ThreadPoolExecutor(
            0, 1, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>(MOST_WAITING), Background.threads("events"));

    PodEvents(ApiServer api, String node, Duration firstPause) {
        this.api = api;
        this.node = node;
        this.firstPause = firstPause;
    }

    /** Empty unless the daemon's pod asks for Events. */
    public static Optional<PodEvents> askedForBy(Map<String, String> environment) {
        return environment.getOrDefault("FORENSICS_POD_EVENTS", "off").equals("on")
                ? Optional.of(new PodEvents(
                        new InClusterApiServer(environment),
                        environment.getOrDefault("NODE_NAME", "its node"),
                        Duration.ofSeconds(1)))
                : Optional.empty();
    }

    public void announce(StoredIncident incident) {
        ContainerIdentity container = incident.container();
        if (container == null || !container.isInPod()) {
            return;
        }
        try {
            sender.execute(() -> Background.logFailureOf(() -> send(incident, container)));
        } catch (RejectedExecutionException e) {
            giveUp(incident, container, sender.isShutdown() ? "the daemon is stopping." : "too many are waiting.");
        }
    }

    private void send(StoredIncident incident, ContainerIdentity container) {
        try {
            PodEvent event = PodEvent.of(incident, container, node);
            for (int tries = 1; ; tries++) {
                try {
                    post(event);
                    LOG.info("{}: sent an Event for {}", container.path(), incident.id());
                    return;
                } catch (IOException e) {
                    if (tries == TRIES) {
                        giveUp(incident, container, Failures.reason(e));
                        return;
                    }
                    LOG.debug("{}: will send the Event again: {}", container.path(), Failures.reason(e));
                    Thread.sleep(firstPause.toMillis() << (tries - 1));
                }
            }
        } catch (ForensicsException e) {
            giveUp(incident, container, Failures.reason(e));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** An IOException is worth another try. A conflict means that an earlier try arrived. */
    private void post(PodEvent event) throws IOException {
        ApiServer.Reply reply = api.post(event.path(), event.json());
        int status = reply.status();
        if (status == 429 || status >= 500) {
            throw new IOException("the API server answers " + describe(reply));
        } else if (status / 100 != 2 && status != 409) {
            throw new ForensicsException("the API server refuses it with " + describe(reply));
        }
    }

    private static String describe(ApiServer.Reply reply) {
        String message;
        try {
            message = new ObjectMapper().readTree(reply.body()).path("message").asText();
        } catch (JsonProcessingException e) {
            message = reply.body().strip();
        }
        return reply.status()
                + (message.isEmpty() ? "" : ": " + message.substring(0, Math.min(message.length(), LONGEST_MESSAGE)));
    }

    private static void giveUp(StoredIncident incident, ContainerIdentity container, String reason) {
        LOG.warn("{}: no Event for {}: {}", container.path(), incident.id(), reason);
    }

    /** Lets those that are waiting go out first, for at most that long. */
    public void close(Duration patience) {
        sender.shutdown();
        try {
            if (!sender.awaitTermination(patience.toMillis(), TimeUnit.MILLISECONDS)) {
                LOG.warn("stopping with {} Events unsent", sender.shutdownNow().size() + 1);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}

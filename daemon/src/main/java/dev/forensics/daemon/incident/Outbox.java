package dev.forensics.daemon.incident;

import dev.forensics.daemon.config.IncidentPolicy;
import dev.forensics.daemon.host.Background;
import dev.forensics.daemon.host.DataDirectory;
import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.metrics.Metrics;
import dev.forensics.linux.Units;
import dev.forensics.linux.log.Log;
import dev.forensics.trace.status.StoredIncident;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;

/**
 * The incidents that {@code on-incident} has yet to take. Each is an empty file until its command has succeeded, so a
 * daemon that is stopped or killed leaves the rest to the next.
 */
final class Outbox {
    private static final Logger LOG = Log.of(Outbox.class);
    private static final Duration FIRST_RETRY = Duration.ofSeconds(1);
    private static final Duration LONGEST_RETRY = Duration.ofMinutes(15);
    private static final Duration GRACE_AT_STOP = Duration.ofSeconds(5);

    private final Path folder;
    private final IncidentCatalog catalog;
    private final Metrics metrics;
    private final Supplier<IncidentPolicy> policy;
    private final ScheduledThreadPoolExecutor queue =
            new ScheduledThreadPoolExecutor(1, Background.threads("on-incident"));

    Outbox(Path folder, IncidentCatalog catalog, Metrics metrics, Supplier<IncidentPolicy> policy) {
        this.folder = folder;
        this.catalog = catalog;
        this.metrics = metrics;
        this.policy = policy;
        queue.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    }

    /** Takes up what an earlier daemon left. */
    void resume() {
        DataDirectory.names(folder, "").forEach(this::send);
    }

    /** Before the incident is stored, so that no kill can come between the two. */
    void expect(String id) {
        if (!policy.get().onIncident().isEmpty()) {
            try {
                Files.write(folder.resolve(id), new byte[0]);
                DataDirectory.sync(folder);
            } catch (IOException e) {
                LOG.warn("a restarted daemon will not run on-incident for {}: {}", id, Failures.reason(e));
            }
        }
    }

    void send(String id) {
        sendAfter(Duration.ZERO, id);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task logs its own failure.
    private synchronized void sendAfter(Duration delay, String id) {
        if (!queue.isShutdown()) {
            queue.schedule(
                    () -> Background.logFailureOf(() -> attempt(id, delay)), delay.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    private void attempt(String id, Duration waited) {
        IncidentPolicy now = policy.get();
        try {
            if (!now.onIncident().isEmpty()) {
                Optional<StoredIncident> incident = catalog.find(id);
                if (incident.isPresent()) {
                    IncidentCommand.run(incident.get(), now);
                } else {
                    LOG.warn("{} was deleted before on-incident had taken it", id);
                }
            }
        } catch (IOException | RuntimeException e) {
            Duration delay =
                    Collections.min(List.of(waited.isZero() ? FIRST_RETRY : waited.multipliedBy(2), LONGEST_RETRY));
            metrics.commandFailed();
            LOG.error(
                    "on-incident failed for {}, and is tried again in {}: {}",
                    id,
                    Units.formatDuration(delay),
                    Failures.reason(e),
                    e);
            sendAfter(delay, id);
            return;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return;
        }
        DataDirectory.delete(folder.resolve(id));
    }

    /** A command that is still running is killed, so that it does not run beside the next daemon's. */
    void close() {
        synchronized (this) {
            queue.shutdown();
        }
        try {
            if (!queue.awaitTermination(GRACE_AT_STOP.toSeconds(), TimeUnit.SECONDS)) {
                LOG.warn("on-incident has not finished, and runs again at the next start");
                queue.shutdownNow();
                queue.awaitTermination(GRACE_AT_STOP.toSeconds(), TimeUnit.SECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}

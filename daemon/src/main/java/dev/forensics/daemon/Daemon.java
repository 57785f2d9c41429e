package dev.forensics.daemon;

import dev.forensics.daemon.config.Config;
import dev.forensics.daemon.control.ControlApi;
import dev.forensics.daemon.control.ControlServer;
import dev.forensics.daemon.host.Background;
import dev.forensics.daemon.host.DaemonLog;
import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.host.HeapTrimmer;
import dev.forensics.daemon.host.Posix;
import dev.forensics.daemon.host.SystemdNotifier;
import dev.forensics.daemon.incident.IncidentStore;
import dev.forensics.daemon.kubernetes.PodEvents;
import dev.forensics.daemon.metrics.Metrics;
import dev.forensics.daemon.service.ServiceRegistry;
import dev.forensics.daemon.service.ServiceReport;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.log.Log;
import dev.forensics.record.Rehearsal;
import dev.forensics.record.ServiceRecorder;
import dev.forensics.trace.ring.Ring;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/** Start, the once-a-second round, reload and stop. */
final class Daemon {
    private static final Logger LOG = Log.of(Daemon.class);
    private static final Duration ROUND = Duration.ofSeconds(1);
    private static final Duration SWEEP = Duration.ofSeconds(30);
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(15);
    private static final Duration LAST_EVENTS = Duration.ofSeconds(5);

    private final DaemonMain.Start start;
    private final Metrics metrics;
    private final IncidentStore incidents;
    private final ServiceRegistry services;
    private final SystemdNotifier systemd = new SystemdNotifier(System.getenv());
    private final Optional<PodEvents> podEvents = PodEvents.askedForBy(System.getenv());

    private @Nullable ControlServer control;
    private volatile boolean isRunning;
    private volatile long lastRoundNs;

    Daemon(DaemonMain.Start start, Metrics metrics) {
        this.start = start;
        this.metrics = metrics;
        this.incidents = new IncidentStore(start.data(), start.config().incidents(), metrics);
        podEvents.ifPresent(events -> incidents.onCrash(events::announce));
        this.services = new ServiceRegistry(start.data(), start.config(), incidents, metrics);
    }

    static String version() {
        try (InputStream text = Objects.requireNonNull(Daemon.class.getResourceAsStream("version.txt"))) {
            return new String(text.readAllBytes(), StandardCharsets.UTF_8).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    synchronized void start(Vertx vertx, @Nullable String listen) {
        logSetup(start.config());
        Posix.onSignal(Signals.SIGHUP, this::reload);
        CompletableFuture<Void> ringIsWarm = CompletableFuture.runAsync(Ring::warmUp, Background.POOL);
        ServiceRecorder.warmUp();
        incidents.load();
        ringIsWarm.join();
        Rehearsal.run(start.data().newScratchPath());
        services.recover(vertx);
        lastRoundNs = System.nanoTime();
        isRunning = true;
        Path socket = start.config().socket();
        control = new ControlServer(
                vertx, socket, new ControlApi(version(), listen, start.data(), services, incidents).routes(vertx));
        Background.repeat(ROUND, this::round);
        Background.repeat(SWEEP, incidents::sweep);
        Background.repeat(SWEEP, new HeapTrimmer(services::isAnyBusy)::look);
        systemd.keepWatchdogQuietWhile(this::isHealthy);
        systemd.ready();
        LOG.info(
                "ready: control socket {}, data in {}{}",
                socket,
                start.data().root(),
                listen == null ? "" : ", metrics at http://" + listen + "/metrics");
        Background.run(services::sealLostRings);
    }

    /** What a maintainer would ask first. */
    private static void logSetup(Config config) {
        if (LOG.isDebugEnabled()) {
            LOG.debug(
                    "forensicsd {}, uid {}, Linux {}, Java {}",
                    version(),
                    Posix.UID,
                    System.getProperty("os.version"),
                    Runtime.version());
            config.describe().forEach(line -> LOG.debug("{}", line));
        }
    }

    private void round() {
        if (isRunning) {
            services.tend();
            lastRoundNs = System.nanoTime();
        }
    }

    boolean isHealthy() {
        return isRunning && System.nanoTime() - lastRoundNs < LONGEST_SILENCE.toNanos();
    }

    String scrape() {
        List<ServiceReport> reports = services.reports(service -> !service.isTrial());
        metrics.uploadsAre(incidents.uploadStatus());
        return metrics.scrape(
                reports.stream().map(ServiceReport::sample).toList(),
                new Metrics.Disk(
                        reports.stream().mapToLong(ServiceReport::diskBytes).sum(),
                        incidents.totalBytes(),
                        start.data().freeBytes()));
    }

    private synchronized void reload() {
        if (!isRunning) {
            return;
        }
        systemd.reloading();
        try {
            Config config = start.arguments().readConfig();
            if (!config.hasSamePlacesAs(start.config())) {
                LOG.warn("a change of data-dir, socket or listen takes effect at the next start");
            }
            Log.setLevels(config.log());
            logSetup(config);
            incidents.configure(config.incidents());
            services.configure(config);
            metrics.reloaded(true);
            LOG.info("reloaded the configuration");
        } catch (ForensicsException e) {
            metrics.reloaded(false);
            LOG.error("keeping the old configuration: {}", Failures.reason(e), e);
        } finally {
            systemd.ready();
        }
    }

    synchronized void stop() {
        if (isRunning) {
            isRunning = false;
            systemd.stopping();
            if (control != null) {
                control.close();
            }
            services.stop();
            incidents.awaitCommands();
            podEvents.ifPresent(events -> events.close(LAST_EVENTS));
            DaemonLog.flush();
            LOG.info("stopped");
        }
    }
}

package dev.forensics.daemon;

import dev.forensics.daemon.config.Config;
import dev.forensics.daemon.host.Background;
import dev.forensics.daemon.host.Posix;
import dev.forensics.daemon.metrics.Metrics;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Signals;
import io.micrometer.prometheus.PrometheusMeterRegistry;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.QuarkusApplication;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.vertx.http.HttpServer;
import io.vertx.core.Vertx;
import io.vertx.ext.web.Router;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.net.InetSocketAddress;

/** Ties the daemon to Quarkus, whose own server has the TCP routes and no others. */
@Singleton
public class DaemonApplication implements QuarkusApplication {
    private static final String PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8";

    private final Vertx vertx;
    private final HttpServer http;
    private final Daemon daemon;

    @Inject
    DaemonApplication(Vertx vertx, HttpServer http, PrometheusMeterRegistry registry) {
        this.vertx = vertx;
        this.http = http;
        this.daemon = new Daemon(DaemonMain.start(), new Metrics(registry));
    }

    void addRoutes(@Observes Router router) {
        // Ahead of Quarkus's route, which would not bring the figures up to date first.
        router.get("/metrics")
                .order(-1)
                .blockingHandler(request -> request.response()
                        .putHeader("Content-Type", PROMETHEUS_TEXT)
                        .end(daemon.scrape()));
        router.get("/health").handler(request -> {
            boolean isHealthy = daemon.isHealthy();
            request.response()
                    .setStatusCode(isHealthy ? 200 : 503)
                    .putHeader("Content-Type", "application/json")
                    .end(isHealthy ? "{\"status\":\"UP\"}\n" : "{\"status\":\"DOWN\"}\n");
        });
    }

    @Override
    public int run(String... unused) {
        InetSocketAddress chosen = DaemonMain.start().config().listen();
        Posix.onSignal(Signals.SIGTERM, this::exit);
        Posix.onSignal(Signals.SIGINT, this::exit);
        try {
            daemon.start(
                    vertx,
                    chosen != null && DaemonMain.start().servesTcp()
                            ? Config.format(new InetSocketAddress(chosen.getAddress(), http.getPort()))
                            : null);
        } catch (ForensicsException e) {
            return DaemonMain.fail(e);
        }
        Quarkus.waitForExit();
        return 0;
    }

    /** Detaches before the JVM begins to shut down, since Chronicle's own hook would close the rings meanwhile. */
    private void exit() {
        Background.logFailureOf(daemon::stop);
        Quarkus.asyncExit(0);
    }

    void stop(@Observes ShutdownEvent event) {
        daemon.stop();
    }
}

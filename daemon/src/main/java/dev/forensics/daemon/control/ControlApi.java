package dev.forensics.daemon.control;

import dev.forensics.daemon.config.Config;
import dev.forensics.daemon.container.ContainerNames;
import dev.forensics.daemon.host.Background;
import dev.forensics.daemon.host.DaemonJson;
import dev.forensics.daemon.host.DataDirectory;
import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.host.Peer;
import dev.forensics.daemon.host.Posix;
import dev.forensics.daemon.host.Refusal;
import dev.forensics.daemon.incident.IncidentStore;
import dev.forensics.daemon.service.ServiceRegistry;
import dev.forensics.daemon.service.ServiceReport;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.SafeText;
import dev.forensics.linux.log.Log;
import dev.forensics.trace.status.DaemonStatus;
import dev.forensics.trace.status.ServiceStatus;
import dev.forensics.trace.status.StoredIncident;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.Route;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/** The routes of the control socket. An answer is JSON or a file, and an error is one line of plain text. */
public final class ControlApi {
    private static final Logger LOG = Log.of(ControlApi.class);

    private final String version;
    private final @Nullable String listen;
    private final DataDirectory data;
    private final ServiceRegistry services;
    private final IncidentStore incidents;
    private final RequestQueue queue = new RequestQueue();

    public ControlApi(
            String version,
            @Nullable String listen,
            DataDirectory data,
            ServiceRegistry services,
            IncidentStore incidents) {
        this.version = version;
        this.listen = listen;
        this.data = data;
        this.services = services;
        this.incidents = incidents;
    }

    public Router routes(Vertx vertx) {
        Router router = Router.router(vertx);
        json(router.get("/status"), (request, peer) -> status(peer));
        handle(router.post("/services/:name/launch"), (request, peer) -> {
            // A launcher that has given up is already running its command.
            if (request.response().closed()) {
                return;
            }
            String name = name(request);
            boolean yields = request.request().getParam("unless-selected", "").equals("true");
            services.launch(yields ? services.selecting(peer).orElse(name) : name, peer);
            request.response().setStatusCode(204).end();
        });
        json(router.post("/services/:name/attach"), this::attach);
        json(
                router.post("/services/:name/detach"),
                (request, peer) -> services.detach(name(request), peer).summary());
        json(router.post("/services/:name/snapshot"), (request, peer) -> services.snapshot(name(request), peer));
        handle(router.post("/services/:name/trial-end"), (request, peer) -> {
            Path file = services.endTrial(name(request), peer);
            send(request, file, () -> DataDirectory.delete(file));
        });
        json(router.get("/incidents"), (request, peer) -> new StoredIncident.Listing(incidents.visibleTo(peer)));
        json(router.get("/incidents/:id"), (request, peer) -> incidents.find(request.pathParam("id"), peer));
        handle(router.get("/incidents/:id/content"), (request, peer) -> {
            StoredIncident incident = incidents.find(request.pathParam("id"), peer);
            LOG.info("{} exported {}", peer, incident.id());
            send(request, Path.of(incident.path()), () -> {});
        });
        json(router.put("/incidents/:id/pin"), (request, peer) -> incidents.pin(request.pathParam("id"), true, peer));
        json(
                router.delete("/incidents/:id/pin"),
                (request, peer) -> incidents.pin(request.pathParam("id"), false, peer));
        json(router.delete("/incidents/:id"), (request, peer) -> incidents.delete(request.pathParam("id"), peer));
        for (int status : List.of(400, 404, 405)) {
            router.errorHandler(
                    status,
                    request -> fail(request, status, "the daemon knows no such request. Is it of another version?"));
        }
        return router;
    }

    private DaemonStatus status(Peer peer) {
        List<ServiceReport> reports = services.reports(service -> peer.mayReach(service.owner()));
        long diskBytes = reports.stream().mapToLong(ServiceReport::diskBytes).sum()
                + incidents.visibleTo(peer).stream()
                        .mapToLong(StoredIncident::bytes)
                        .sum();
        return new DaemonStatus(
                version,
                Posix.PID,
                data.root().toString(),
                listen,
                diskBytes,
                incidents.uploadStatus(peer),
                reports.stream().map(ServiceReport::summary).toList());
    }

    private ServiceStatus attach(RoutingContext request, Peer peer) {
        String pid = request.request().getParam("pid", "");
        String trial = request.request().getParam("trial", "false");
        if (!pid.matches("[1-9][0-9]{0,8}") || !trial.matches("true|false")) {
            throw Refusal.malformed("attach needs ?pid=N, and takes &trial=true.");
        }
        ServiceReport report = trial.equals("true")
                ? services.beginTrial(name(request), Integer.parseInt(pid), peer)
                : services.attach(name(request), Integer.parseInt(pid), peer);
        return report.summary();
    }

    private static String name(RoutingContext request) {
        String name = request.pathParam("name");
        if (!Config.isServiceName(name) && !ContainerNames.isOne(name)) {
            throw Refusal.malformed(Config.NAME_RULE + ".");
        }
        return name;
    }

    private void json(Route route, BiFunction<RoutingContext, Peer, Object> answer) {
        handle(route, (request, peer) -> {
            String body = DaemonJson.encode(answer.apply(request, peer));
            request.response().putHeader("Content-Type", "application/json").end(body);
        });
    }

    private void handle(Route route, BiConsumer<RoutingContext, Peer> work) {
        route.handler(request -> {
            Peer peer = ControlServer.peerOf(request.request().connection());
            LOG.debug(
                    "{} asks {} {}",
                    peer,
                    request.request().method(),
                    request.request().uri());
            boolean isTaken = queue.offer(peer, () -> {
                try {
                    work.accept(request, peer);
                } catch (Refusal e) {
                    fail(request, e.status(), Failures.reason(e));
                } catch (ForensicsException e) {
                    fail(request, 409, Failures.reason(e));
                } catch (RuntimeException | OutOfMemoryError e) {
                    LOG.error("{} failed: {}", request.request().path(), Failures.reason(e), e);
                    fail(request, 500, "the daemon failed: " + Failures.reason(e));
                }
            });
            if (!isTaken) {
                fail(request, 503, "the daemon has too many requests waiting. Try again.");
            }
        });
    }

    private static void send(RoutingContext request, Path file, Runnable afterwards) {
        request.response()
                .putHeader("Content-Type", "application/octet-stream")
                .sendFile(file.toString())
                .onFailure(cause -> fail(request, 500, "cannot send the incident: " + Failures.reason(cause)))
                .onComplete(result -> Background.run(afterwards));
    }

    private static void fail(RoutingContext request, int status, String line) {
        LOG.debug("{} gets {}: {}", request.request().uri(), status, line);
        HttpServerResponse response = request.response();
        if (!response.headWritten() && !response.closed()) {
            response.setStatusCode(status)
                    .putHeader("Content-Type", "text/plain; charset=utf-8")
                    .end(SafeText.escape(line) + "\n");
        }
    }
}

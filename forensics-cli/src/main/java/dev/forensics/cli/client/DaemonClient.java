package dev.forensics.cli.client;

import dev.forensics.cli.files.OutputFile;
import dev.forensics.cli.output.JsonOutput;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.trace.status.DaemonStatus;
import dev.forensics.trace.status.ServiceStatus;
import dev.forensics.trace.status.StoredIncident;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** The daemon's control interface. */
public final class DaemonClient {
    private static final Path SYSTEM_SOCKET = Path.of("/run/forensics/control.sock");
    private static final Duration PROMPT = Duration.ofSeconds(20);
    /** Attaching and sealing copy a service's whole memory. */
    private static final Duration PATIENT = Duration.ofMinutes(15);

    private final Path socket;

    public DaemonClient(Path socket) {
        this.socket = socket;
    }

    /** The same choice as the native launcher's. */
    public static Path defaultSocket() {
        String chosen = System.getenv("FORENSICS_SOCKET");
        if (chosen != null && !chosen.isEmpty()) {
            return Path.of(chosen);
        }
        long user = Kernel.call(Call.GETEUID);
        String runtime = System.getenv("XDG_RUNTIME_DIR");
        Path own = runtime == null || runtime.isEmpty()
                ? Path.of("/tmp/forensics-" + user, "control.sock")
                : Path.of(runtime, "forensics", "control.sock");
        return user != 0 && Files.exists(own) ? own : SYSTEM_SOCKET;
    }

    public Path socket() {
        return socket;
    }

    public DaemonStatus status() {
        return ask("GET", "/status", PROMPT, DaemonStatus.class);
    }

    public ServiceStatus attach(String service, int pid, boolean isTrial) {
        String query = "?pid=" + pid + (isTrial ? "&trial=true" : "");
        return ask("POST", ofService(service, "attach") + query, PATIENT, ServiceStatus.class);
    }

    public ServiceStatus detach(String service) {
        return ask("POST", ofService(service, "detach"), PATIENT, ServiceStatus.class);
    }

    /** Detaches, and saves the trial's incident, which the daemon does not keep. */
    public void endTrial(String service, Path file) {
        download("POST", ofService(service, "trial-end"), file);
    }

    public StoredIncident snapshot(String service) {
        return ask("POST", ofService(service, "snapshot"), PATIENT, StoredIncident.class);
    }

    /** The newest first. */
    public List<StoredIncident> incidents() {
        return ask("GET", "/incidents", PROMPT, StoredIncident.Listing.class).incidents();
    }

    /** {@code id} may be {@code latest}. */
    public StoredIncident incident(String id) {
        return ask("GET", ofIncident(id), PROMPT, StoredIncident.class);
    }

    public void export(String id, Path file) {
        download("GET", ofIncident(id) + "/content", file);
    }

    public InputStream content(String id) {
        return HttpExchange.send(socket, "GET", ofIncident(id) + "/content", PATIENT);
    }

    public void pin(String id, boolean isPinned) {
        HttpExchange.send(socket, isPinned ? "PUT" : "DELETE", ofIncident(id) + "/pin", PROMPT)
                .close();
    }

    public void delete(String id) {
        HttpExchange.send(socket, "DELETE", ofIncident(id), PROMPT).close();
    }

    private <T> T ask(String method, String target, Duration patience, Class<T> type) {
        try (HttpExchange exchange = HttpExchange.send(socket, method, target, patience)) {
            return JsonOutput.read(exchange, type);
        } catch (IOException e) {
            throw new ForensicsException(
                    "cannot understand the daemon at " + socket + "; use the same version of both", e);
        }
    }

    private void download(String method, String target, Path file) {
        try (HttpExchange exchange = HttpExchange.send(socket, method, target, PATIENT)) {
            OutputFile.write(file, exchange);
        }
    }

    private static String ofService(String service, String action) {
        return "/services/" + segment(service, "service name") + "/" + action;
    }

    private static String ofIncident(String id) {
        return "/incidents/" + segment(id, "incident id");
    }

    private static String segment(String text, String kind) {
        if (text.isEmpty() || text.startsWith(".") || text.contains("/")) {
            throw new ForensicsException(
                    "'" + text + "' is not a valid " + kind + "; see 'forensics status' and 'forensics list'");
        }
        return URLEncoder.encode(text, StandardCharsets.UTF_8).replace("+", "%20");
    }
}

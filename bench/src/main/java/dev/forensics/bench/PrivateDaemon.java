package dev.forensics.bench;

import static dev.forensics.bench.Workspace.join;
import static dev.forensics.bench.Workspace.words;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** The real bin/forensicsd, with its data in a workspace and one service. curl speaks to it, since a JVM would disturb. */
final class PrivateDaemon implements AutoCloseable {
    private static final String SERVICE = "bench";
    private static final int START_ATTEMPTS = 1200;

    private final Workspace workspace;
    private final Process process;

    /** {@code defaults} holds the settings that differ from the built-in ones, such as {@code mode: observe}. */
    PrivateDaemon(Workspace workspace, String defaults) throws IOException, InterruptedException {
        this.workspace = workspace;
        Files.writeString(
                workspace.directory.resolve("forensics.yaml"),
                "{data-dir: daemon, socket: control.sock, listen: 'off', defaults: {" + defaults + "}}\n");
        process = workspace.start(
                List.of(Workspace.HOME + "/bin/forensicsd", "--config", "forensics.yaml"), new File("/dev/null"));
        for (int attempt = 0; !workspace.errors().contains("ready:"); attempt++) {
            if (attempt == START_ATTEMPTS || process.waitFor(100, TimeUnit.MILLISECONDS)) {
                close();
                throw new IOException("the daemon did not start: " + workspace.errors());
            }
        }
    }

    /** What comes before a command to record it. The command keeps the pid. */
    List<String> launcher() {
        return join(List.of(Workspace.FORENSICS), words("run --socket control.sock --service " + SERVICE + " --"));
    }

    private JsonNode ask(String method, String path) throws IOException, InterruptedException {
        return new ObjectMapper()
                .readTree(workspace.run(words("curl -qsS --noproxy * --fail-with-body --unix-socket control.sock -X "
                        + method + " http://localhost" + path)));
    }

    JsonNode service() throws IOException, InterruptedException {
        return ask("GET", "/status").at("/services/0");
    }

    Path snapshot() throws IOException, InterruptedException {
        return Path.of(
                ask("POST", "/services/" + SERVICE + "/snapshot").path("path").asText());
    }

    double cpuSeconds() {
        return ProcessUsage.cpuSeconds(process.toHandle());
    }

    double peakMebibytes() throws IOException {
        return ProcessUsage.mebibytes(process.toHandle(), "VmHWM");
    }

    @Override
    public void close() {
        process.destroy();
        process.onExit().completeOnTimeout(process, 1, TimeUnit.MINUTES).join();
        process.destroyForcibly();
    }
}

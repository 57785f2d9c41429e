package dev.forensics.cli.demo;

import dev.forensics.cli.client.DaemonClient;
import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.Units;
import dev.forensics.trace.status.StoredIncident;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** Runs the demo server under a private daemon, with load, until it crashes. */
public final class Demo {
    private static final String SERVICE = "demo";
    private static final Duration DEADLINE = Duration.ofSeconds(90);
    private static final long POLL_MS = 100;

    private final Installation installation;
    private final DemoStory story;
    private final DemoProcesses children = DemoProcesses.untilExit();
    private final Path log = children.directory().resolve("daemon.log");
    private final Path serverOutput = children.directory().resolve("server.out");
    private final DaemonClient daemon = new DaemonClient(children.directory().resolve("socket"));

    public Demo(Installation installation, DemoStory story) {
        this.story = story;
        this.installation = installation;
    }

    public void recordCrash(Path incident) throws IOException, InterruptedException {
        try (children) {
            Terminal.print("Starting a private daemon.");
            Process daemonProcess = startDaemon();
            await("the daemon to start", daemonProcess, this::answers);

            Process server = startServer();
            await("the server to listen", server, () -> read(serverOutput).contains("\n"));
            if (daemon.status()
                    .service(SERVICE)
                    .filter(service -> !service.pids().isEmpty())
                    .isEmpty()) {
                throw failure("the daemon is not recording the server");
            }
            String port = read(serverOutput).lines().findFirst().orElseThrow();
            Terminal.print("Recording " + story.subject() + ", pid " + server.pid() + ", on 127.0.0.1:" + port + ".");

            Terminal.print("Sending it load. " + story.prediction());
            children.start(new ProcessBuilder(Stream.concat(story.load().stream(), Stream.of(port))
                            .toList())
                    .redirectOutput(Redirect.DISCARD)
                    .redirectError(Redirect.INHERIT));
            await("the crash", daemonProcess, () -> !server.isAlive());
            if (server.exitValue() != story.status()) {
                throw failure("the server ended with status " + server.exitValue() + " instead of crashing");
            }

            await("the incident", daemonProcess, () -> !daemon.incidents().isEmpty());
            StoredIncident stored = daemon.incident("latest");
            daemon.export(stored.id(), incident);
            Terminal.print("The server " + (stored.signal() == null ? "ended with " : "died of ") + stored.cause()
                    + ". Its last " + Words.seconds(stored.seconds()) + " are in " + incident + " ("
                    + Units.formatBytes(stored.bytes()) + ").");
        }
    }

    private Process startDaemon() throws IOException {
        Path configuration = Files.writeString(children.directory().resolve("forensics.yml"), """
                data-dir: %s
                socket: %s
                listen: 127.0.0.1:0
                defaults: {mode: exact, stall-limit: 20s, window: 60s, checkpoint-interval: 2s}
                """.formatted(
                        yaml(children.directory().resolve("data")), yaml(daemon.socket())));
        ProcessBuilder builder =
                new ProcessBuilder(installation.script("forensicsd").toString(), "--config", configuration.toString());
        // Inside a unit, the daemon would otherwise report to systemd in that unit's name.
        builder.environment().remove("NOTIFY_SOCKET");
        return children.start(builder.redirectErrorStream(true).redirectOutput(log.toFile()));
    }

    private Process startServer() throws IOException {
        ProcessBuilder builder = new ProcessBuilder(
                installation.script("forensics").toString(),
                "run",
                "--service",
                SERVICE,
                "--socket",
                daemon.socket().toString(),
                "--");
        builder.command().addAll(story.server());
        // An incident holds the environment, and this one is meant to be passed around.
        builder.environment().keySet().retainAll(Set.of("PATH"));
        return children.start(builder.redirectOutput(serverOutput.toFile()).redirectError(Redirect.INHERIT));
    }

    private boolean answers() {
        try {
            daemon.status();
            return true;
        } catch (ForensicsException notYet) {
            return false;
        }
    }

    private void await(String subject, Process needed, BooleanSupplier isDone) throws InterruptedException {
        long startNs = System.nanoTime();
        while (!isDone.getAsBoolean()) {
            if (needed.waitFor(POLL_MS, TimeUnit.MILLISECONDS)) {
                throw failure("process " + needed.pid() + " ended with status " + needed.exitValue()
                        + " while the demo waited for " + subject);
            }
            if (System.nanoTime() - startNs > DEADLINE.toNanos()) {
                throw failure("the demo waited " + Units.formatDuration(DEADLINE) + " for " + subject);
            }
        }
    }

    private ForensicsException failure(String problem) {
        String lastLine = read(log)
                .lines()
                .reduce((earlier, later) -> later)
                .map(line -> " (the daemon's last words: " + line + ")")
                .orElse("");
        return new ForensicsException(problem + lastLine + "; run 'forensics doctor'");
    }

    private static String read(Path file) {
        try {
            return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
        } catch (IOException removedByInterrupt) {
            return "";
        }
    }

    private static String yaml(Path path) {
        return "'" + path.toString().replace("'", "''") + "'";
    }
}

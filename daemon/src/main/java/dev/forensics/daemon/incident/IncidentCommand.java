package dev.forensics.daemon.incident;

import dev.forensics.daemon.config.IncidentPolicy;
import dev.forensics.daemon.host.Background;
import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.host.Log;
import dev.forensics.daemon.metrics.Metrics;
import dev.forensics.linux.ForensicsException;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs {@code on-incident}, for one incident at a time and never through a shell. */
final class IncidentCommand {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{([a-z_]+)}");
    private static final int LOGGED_OUTPUT_BYTES = 2000;
    private static final Duration GRACE_AT_STOP = Duration.ofSeconds(5);

    private final ExecutorService queue = Executors.newSingleThreadExecutor(Background.threads("on-incident"));
    private final Metrics metrics;

    IncidentCommand(Metrics metrics) {
        this.metrics = metrics;
    }

    synchronized void submit(Incident incident, IncidentPolicy policy) {
        if (!policy.onIncident().isEmpty() && !queue.isShutdown()) {
            queue.execute(() -> {
                try {
                    run(incident, policy);
                } catch (IOException | RuntimeException e) {
                    metrics.commandFailed();
                    Log.error("on-incident failed for " + incident.id() + ": " + Failures.reason(e));
                } catch (InterruptedException e) {
                    Thread.currentThread().interrupt();
                }
            });
        }
    }

    private static Map<String, String> facts(Incident incident) {
        return Map.of(
                "path", incident.path(),
                "id", incident.id(),
                "service", incident.service(),
                "time", incident.time(),
                "trigger", incident.trigger(),
                "signal", Objects.toString(incident.signal(), ""),
                "exit_code", Objects.toString(incident.exitCode(), ""),
                "pid", String.valueOf(incident.pid()),
                "bytes", String.valueOf(incident.bytes()),
                "signature", incident.signature());
    }

    private static void run(Incident incident, IncidentPolicy policy) throws IOException, InterruptedException {
        Map<String, String> facts = facts(incident);
        ProcessBuilder builder = new ProcessBuilder(policy.onIncident().stream()
                        .map(word -> PLACEHOLDER
                                .matcher(word)
                                .replaceAll(name ->
                                        Matcher.quoteReplacement(facts.getOrDefault(name.group(1), name.group()))))
                        .toList())
                .redirectInput(new File("/dev/null"))
                .redirectErrorStream(true);
        builder.environment()
                .keySet()
                .removeAll(Set.of("NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID", "JOURNAL_STREAM"));
        facts.forEach((name, value) ->
                builder.environment().put("FORENSICS_INCIDENT_" + name.toUpperCase(Locale.ROOT), value));
        Process process = builder.start();
        CompletableFuture<String> output = CompletableFuture.supplyAsync(() -> startOfOutput(process), Background.POOL);
        if (!process.waitFor(policy.onIncidentTimeout().toMillis(), TimeUnit.MILLISECONDS)) {
            List<ProcessHandle> descendants = process.descendants().toList();
            process.destroyForcibly();
            descendants.forEach(ProcessHandle::destroyForcibly);
            throw new ForensicsException("it was killed after on-incident-timeout.");
        }
        if (process.exitValue() != 0) {
            throw new ForensicsException("it exited with " + process.exitValue() + ". "
                    + output.completeOnTimeout("", 1, TimeUnit.SECONDS).join());
        }
        Log.info("on-incident succeeded for " + incident.id());
    }

    private static String startOfOutput(Process process) {
        try (InputStream output = process.getInputStream()) {
            String start = new String(output.readNBytes(LOGGED_OUTPUT_BYTES), StandardCharsets.UTF_8);
            output.transferTo(OutputStream.nullOutputStream());
            return start.strip();
        } catch (IOException e) {
            return "";
        }
    }

    void finish() {
        synchronized (this) {
            queue.shutdown();
        }
        try {
            if (!queue.awaitTermination(GRACE_AT_STOP.toSeconds(), TimeUnit.SECONDS)) {
                Log.warning("stopping before on-incident has finished");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}

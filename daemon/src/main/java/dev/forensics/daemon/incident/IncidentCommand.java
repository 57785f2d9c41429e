package dev.forensics.daemon.incident;

import dev.forensics.daemon.config.IncidentPolicy;
import dev.forensics.daemon.host.Background;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.trace.status.StoredIncident;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;

/** Runs {@code on-incident}, and never through a shell. */
final class IncidentCommand {
    private static final Logger LOG = Log.of(IncidentCommand.class);
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{([a-z_]+)}");
    private static final int LOGGED_OUTPUT_BYTES = 2000;

    private IncidentCommand() {}

    private static Map<String, String> facts(StoredIncident incident) {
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

    static void run(StoredIncident incident, IncidentPolicy policy) throws IOException, InterruptedException {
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
        try {
            if (!process.waitFor(policy.onIncidentTimeout().toMillis(), TimeUnit.MILLISECONDS)) {
                throw new ForensicsException("it was killed after on-incident-timeout.");
            }
        } finally {
            if (process.isAlive()) {
                List<ProcessHandle> descendants = process.descendants().toList();
                process.destroyForcibly();
                descendants.forEach(ProcessHandle::destroyForcibly);
            }
        }
        if (process.exitValue() != 0) {
            throw new ForensicsException("it exited with " + process.exitValue() + ". "
                    + output.completeOnTimeout("", 1, TimeUnit.SECONDS).join());
        }
        LOG.info("on-incident succeeded for {}", incident.id());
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
}

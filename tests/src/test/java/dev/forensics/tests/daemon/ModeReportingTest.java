package dev.forensics.tests.daemon;

import static dev.forensics.tests.daemon.Workbench.join;
import static dev.forensics.tests.daemon.Workbench.until;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the status, the metrics and the dashboard say of exact and observed recording. */
class ModeReportingTest {
    private static final String CONFIGURATION = """
            defaults: {stall-limit: 20s}
            services: {throttled: {mode: exact}, reloaded: {mode: %s}}
            """;
    private static final String TICK = "import os, time\nwhile True: os.getppid(); time.sleep(0.01)";
    private static final String TWO_BUSY_THREADS = "xz -T2 -1 </dev/urandom >/dev/null; true";

    private static Workbench bench;
    private static RunningDaemon daemon;
    private static RunningPrometheus prometheus;

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        bench = new Workbench(directory);
        daemon = new RunningDaemon(bench, List.of(), CONFIGURATION.formatted("observe"));
        prometheus = new RunningPrometheus(bench, daemon);
    }

    @AfterEach
    void endServices() throws Exception {
        bench.endAllBut(daemon.process, prometheus.process);
    }

    @AfterAll
    static void stop() throws Exception {
        bench.close();
    }

    /** Waits until the status has this mode, and the dashboard's panel shows it. */
    private static void awaitMode(String service, String mode) throws IOException {
        until(
                service + " is " + mode,
                () -> daemon.service(service).path("mode").asText().equals(mode));
        JsonNode panel = new ObjectMapper()
                .readTree(Workbench.HOME.resolve("config/dashboard.json").toFile())
                .get("panels")
                .valueStream()
                .filter(one -> one.get("title").asText().equals("Mode"))
                .findAny()
                .orElseThrow();
        String value = panel.at("/fieldConfig/defaults/mappings/0/options").properties().stream()
                .filter(option -> option.getValue().get("text").asText().equals(mode))
                .findAny()
                .orElseThrow()
                .getKey();
        String query = panel.at("/targets/0/expr").asText();
        prometheus.awaitValue(query.replace("$instance", ".*").replace("$service", service), Integer.parseInt(value));
    }

    @Test
    void aReloadChangesTheModeAndKeepsTheCounters() throws Exception {
        bench.start(join(daemon.launcher("reloaded"), "python3", "-c", TICK));
        awaitMode("reloaded", "observed");
        until(
                "events are stored",
                () -> daemon.service("reloaded").get("observed_events").asLong() > 0);
        JsonNode before = daemon.service("reloaded");
        assertThat(before.get("state").asText()).isEqualTo("recording");
        assertThat(before.get("exact_share").asDouble()).isZero();
        assertThat(before.at("/observe_reasons/configured").asLong()).isPositive();

        daemon.reload(CONFIGURATION.formatted("exact"));

        awaitMode("reloaded", "exact");
        JsonNode after = daemon.service("reloaded");
        assertThat(after.get("exact_seconds").asDouble()).isPositive();
        assertThat(after.get("observed_seconds").asDouble())
                .isGreaterThanOrEqualTo(before.get("observed_seconds").asDouble());
        assertThat(after.get("observed_events").asLong())
                .isGreaterThanOrEqualTo(before.get("observed_events").asLong());
        prometheus.awaitValue("forensics_observed_stretches_total{service='reloaded',reason='configured'} > bool 0", 1);
    }

    @Test
    void byDefaultOnlyTheGroupThatNeedsTwoCoresIsObserved() throws Exception {
        bench.start(join(daemon.launcher("parallel"), "sh", "-c", TWO_BUSY_THREADS));

        awaitMode("parallel", "mixed");

        JsonNode service = daemon.service("parallel");
        assertThat(service.get("exact_share").asDouble()).isStrictlyBetween(0.0, 1.0);
        assertThat(service.at("/observe_reasons/token_budget").asLong()).isPositive();
        assertThat(service.get("gaps").asLong()).isZero();
    }

    @Test
    void threadsThatAreMadeToTakeTurnsShowAsASlowdown() throws Exception {
        bench.start(join(daemon.launcher("throttled"), "sh", "-c", TWO_BUSY_THREADS));

        prometheus.awaitValue("forensics_estimated_slowdown{service='throttled'} > bool 0.2", 1);

        assertThat(daemon.service("throttled").get("estimated_slowdown").asDouble())
                .isPositive()
                .isLessThanOrEqualTo(1);
    }
}

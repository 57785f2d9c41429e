package dev.forensics.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.forensics.tests.cli.BashSession.Running;
import java.nio.file.Files;
import java.nio.file.Path;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DaemonCommandsTest {
    private static final String TICKER =
            "exec perl -e '$| = 1; while (1) { print qq(tick\\n); select undef, undef, undef, 0.01 }'";

    @TempDir
    static Path directory;

    private static BashSession shell;
    private static Running daemon;

    @BeforeAll
    static void startDaemon() throws Exception {
        shell = new BashSession(directory);
        Files.writeString(directory.resolve("forensics.yml"), """
                data-dir: %s/data
                socket: %1$s/socket
                listen: 127.0.0.1:0
                defaults: {mode: exact, stall-limit: 20s}
                services: {watched: {mode: observe}}
                """.formatted(directory));
        daemon = shell.start("exec forensicsd --config forensics.yml");
        Awaitility.await()
                .atMost(BashSession.DEADLINE)
                .until(() -> Files.exists(directory.resolve("socket"))
                        || !daemon.process().isAlive());
    }

    @AfterAll
    static void stopDaemon() {
        daemon.close();
    }

    @Test
    void anIncidentGoesFromSnapshotToDeletion() throws Exception {
        try (Running ticker = shell.start(TICKER)) {
            ticker.awaitOutput("tick");
            shell.run("forensics attach --service ticker " + ticker.process().pid())
                    .succeeded();
            Awaitility.await()
                    .atMost(BashSession.DEADLINE)
                    .untilAsserted(() -> assertThat(
                                    shell.run("forensics status").succeeded().out())
                            .containsPattern("ticker +recording +exact +\\S+ +100% "));
            Path stored = Path.of(
                    shell.run("forensics snapshot ticker").succeeded().out().strip());
            JsonNode detached =
                    shell.run("forensics detach ticker --json").succeeded().json();
            assertThat(detached.get("state").asText()).isEqualTo("detached");
            assertThat(BashSession.fields(detached))
                    .contains(
                            "name",
                            "state",
                            "pids",
                            "window_seconds",
                            "events",
                            "trapped_calls",
                            "event_bytes",
                            "checkpoints",
                            "gaps",
                            "unknown_calls",
                            "ring_bytes",
                            "base_bytes",
                            "token_wait_seconds",
                            "longest_pause_seconds",
                            "exact_share",
                            "serial_share",
                            "estimated_slowdown",
                            "exact_seconds",
                            "observed_seconds",
                            "observed_events",
                            "lost_events",
                            "parallel_runs",
                            "observe_reasons");

            shell.run("forensics pin latest").succeeded();
            JsonNode listed =
                    shell.run("forensics list --json").succeeded().json().at("/incidents/0");
            assertThat(BashSession.fields(listed))
                    .containsExactly(
                            "id",
                            "service",
                            "path",
                            "time",
                            "trigger",
                            "pid",
                            "bytes",
                            "seconds",
                            "pinned",
                            "signature",
                            "repeats");
            assertThat(listed.get("pinned").asBoolean()).isTrue();
            String id = listed.get("id").asText();
            assertThat(shell.run("forensics replay " + id).succeeded().out()).startsWith("tick\n");
            shell.run("forensics export " + id + " -o copy").succeeded();
            assertThat(directory.resolve("copy")).hasSameBinaryContentAs(stored);

            shell.run("forensics pin --remove " + id).succeeded();
            shell.run("forensics delete " + id + " mistyped").refusedWith("mistyped");
            assertThat(stored).exists();
            shell.run("forensics delete " + id).succeeded();
            assertThat(stored).doesNotExist();
        }
    }

    @Test
    void aTrialReportsItsCostAndDetaches() throws Exception {
        try (Running ticker = shell.start(TICKER)) {
            ticker.awaitOutput("tick");

            JsonNode trial = shell.run("forensics attach --service tried --trial 500ms --json "
                            + ticker.process().pid())
                    .succeeded()
                    .json();

            assertThat(BashSession.fields(trial))
                    .contains(
                            "service",
                            "pid",
                            "seconds",
                            "events",
                            "trapped_calls",
                            "event_bytes",
                            "incident_bytes",
                            "longest_pause_seconds",
                            "token_wait_seconds",
                            "gaps",
                            "unknown_calls",
                            "exact_share",
                            "serial_share",
                            "parallel_runs",
                            "estimated_slowdown",
                            "lost_events",
                            "observe_reasons",
                            "cpu_before",
                            "cpu_during",
                            "replays",
                            "replay");
            assertThat(trial.get("events").asLong()).isPositive();
            assertThat(trial.get("mode").asText()).isEqualTo("exact");
            assertThat(trial.get("exact_share").asDouble()).isEqualTo(1);
            assertThat(trial.get("serial_share").asDouble()).isEqualTo(1);
            assertThat(trial.get("allowed_cores").asDouble()).isEqualTo(1);
            assertThat(trial.at("/replay/verdict").asText()).isEqualTo("faithful");
            assertThat(shell.run("forensics status").succeeded().out()).doesNotContainPattern("tried +recording");
            assertThat(ticker.process().isAlive()).isTrue();
        }
    }

    @Test
    void aTrialThatWasOnlyObservedClaimsNoReplay() throws Exception {
        try (Running ticker = shell.start(TICKER)) {
            ticker.awaitOutput("tick");

            BashSession.Result trial = shell.run("forensics attach --service watched --trial 500ms "
                    + ticker.process().pid());

            assertThat(trial.status()).isEqualTo(1);
            assertThat(trial.out())
                    .containsPattern("Mode +observed, 0% exact")
                    .containsPattern("Serial share +nothing was exact")
                    .containsPattern("Replays +no; it was only observed")
                    .doesNotContain("faithful", "Problem");
        }
    }
}

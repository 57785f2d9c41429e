package dev.forensics.tests.daemon;

import static dev.forensics.tests.daemon.Workbench.join;
import static dev.forensics.tests.daemon.Workbench.until;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.forensics.cli.report.Reports;
import dev.forensics.report.Report;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.OutputMatch;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A service that logs a failure and goes on leaves an incident. */
class OnOutputTest {
    private static Workbench bench;
    private static RunningDaemon daemon;

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        bench = new Workbench(directory);
        daemon = new RunningDaemon(bench, List.of(), """
                defaults: {%s, on-output: ['^panic:', 'Traceback \\(most recent', FATAL]}
                incidents: {max-per-signature: 1, max-per-service: 2}
                services:
                  observed: {mode: observe}
                  unwatched: {on-output: []}
                """.formatted(RunningDaemon.EXACT));
    }

    @AfterAll
    static void stop() throws Exception {
        bench.close();
    }

    private record Orders(String service, Process process, Path log) {
        static Orders start(String service) throws IOException {
            Path log = bench.directory.resolve(service + ".log");
            String program = Workbench.HOME + "/tests/failures/orders.py";
            return new Orders(
                    service, bench.start(join(daemon.launcher(service), "/usr/bin/python3", program), log), log);
        }

        void give(String order) throws IOException {
            process.getOutputStream().write((order + "\n").getBytes(StandardCharsets.UTF_8));
            process.getOutputStream().flush();
        }

        /** Returns the newest incident, once so many triggers have been stored or counted as repeats. */
        JsonNode give(String order, int triggers) throws Exception {
            give(order);
            until(
                    "trigger " + triggers + " of " + service,
                    () -> triggers
                            == daemon.incidents(service).stream()
                                    .mapToInt(incident ->
                                            1 + incident.get("repeats").asInt())
                                    .sum());
            return daemon.incidents(service).get(0);
        }
    }

    private static OutputMatch matchOf(JsonNode incident) {
        assertThat(incident.get("trigger").asText()).isEqualTo("output");
        try (IncidentFile file = IncidentFile.open(Path.of(incident.get("path").asText()))) {
            return Objects.requireNonNull(
                    Manifest.decode(file.manifest()).trigger().output());
        }
    }

    /** As if the service had written a line without a traceback, so much later. */
    private static Report reportOnPlainLine(JsonNode incident, Duration later) throws IOException {
        Path original = Path.of(incident.get("path").asText());
        JsonNode manifest;
        try (IncidentFile file = IncidentFile.open(original)) {
            manifest = new ObjectMapper().readTree(file.manifest());
        }
        ObjectNode output = (ObjectNode) manifest.at("/trigger/output");
        output.put("text", "FATAL disk full")
                .put("time_ns", output.get("time_ns").asLong() + later.toNanos())
                .putArray("site");
        Path changed = bench.directory.resolve(later + ".incident");
        IncidentFile.rewrite(original, changed, new IncidentFile.Editor() {
            @Override
            public byte[] manifest(byte[] json) {
                return manifest.toString().getBytes(StandardCharsets.UTF_8);
            }
        });
        return Reports.investigate(changed, 0, List.of(), Duration.ofMinutes(10))
                .report();
    }

    @Test
    void eachKindOfTracebackIsKeptOnceAndLeavesRoomForACrash() throws Exception {
        Orders unwatched = Orders.start("unwatched");
        unwatched.give("price");
        Orders orders = Orders.start("exact");
        JsonNode first = orders.give("price", 1);
        assertThat(matchOf(first).pattern()).isEqualTo("Traceback \\(most recent");
        assertThat(matchOf(first).text()).startsWith("Traceback").contains("KeyError: 'plan'");
        assertThat(RunningDaemon.replayFaithfully(first).events()).isPositive();
        assertThat(bench.run(List.of(
                                Workbench.HOME + "/bin/forensics",
                                "info",
                                first.get("path").asText()))
                        .output())
                .contains("wrote a match of 'Traceback \\(most recent'");

        assertThat(first.get("failure").asText()).isEqualTo("KeyError: 'plan'");
        Report report = Reports.investigate(Path.of(first.get("path").asText()), 0, List.of(), Duration.ofMinutes(10))
                .report();
        assertThat(report.summary()).contains("threw at", "KeyError: 'plan', in price (orders.py:");
        assertThat(report.failure().stack().get(0).locals()).containsExactly(new StackFrame.Local("user", "{'id': 7}"));
        assertThat(report.culprit().inferred()).isFalse();
        assertThat(reportOnPlainLine(first, Duration.ZERO).culprit().inferred()).isTrue();
        assertThat(reportOnPlainLine(first, Duration.ofSeconds(5)).failure()).isNull();

        assertThat(orders.give("price", 2).get("id")).isEqualTo(first.get("id"));
        assertThat(matchOf(orders.give("share", 3)).text()).contains("ZeroDivisionError");
        assertThat(orders.give("die", 4).get("trigger").asText()).isEqualTo("exit");

        until("the other has logged", () -> Files.readString(unwatched.log).contains("served price"));
        assertThat(daemon.incidents("unwatched")).isEmpty();
    }

    @Test
    void anObservedServiceIsSearchedAcrossWritesAndInItsChildrenAfterAFlood() throws Exception {
        Orders orders = Orders.start("observed");
        assertThat(matchOf(orders.give("split", 1)).line()).isEqualTo("panic: in pieces");
        orders.give("flood");
        until("the flood is over", () -> Files.readString(orders.log).endsWith("served flood\n"));
        // Until the search has caught up, further output may be dropped.
        until("a child's output matches", () -> {
            orders.give("child");
            return daemon.incidents("observed").size() == 2;
        });
        JsonNode child = daemon.incidents("observed").get(0);
        assertThat(matchOf(child).line()).isEqualTo("FATAL in a child");
        assertThat(child.get("pid").asLong()).isNotEqualTo(orders.process.pid());
    }
}

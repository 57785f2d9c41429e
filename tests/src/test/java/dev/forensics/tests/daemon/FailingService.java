package dev.forensics.tests.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.forensics.tests.language.LanguageSetup;
import dev.forensics.tests.support.Native;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** An HTTP service under the real daemon in its default mode, which dies from one bad request among thousands. */
public final class FailingService {
    private static final int REQUESTS = LanguageSetup.IS_FULL ? 5000 : 1000;
    /** Without a pace, more than one would saturate the service, which is then observed. */
    private static final int CLIENTS = LanguageSetup.IS_FULL ? 4 : 1;

    private static final Duration LOAD =
            Duration.ofSeconds(Long.getLong("forensics.load", LanguageSetup.IS_FULL ? 60 : 0));

    /** By default a crash does not wait for a daemon that is short of CPU time, and then has no last checkpoint. */
    private static final String CONFIGURATION = LanguageSetup.IS_FULL ? "" : "defaults: {stall-limit: 20s}\n";

    /** {@code stored} is the incident as the daemon lists it, and {@code report} what {@code report --json} printed. */
    public record Outcome(Path incident, JsonNode stored, JsonNode report) {
        /** The report, which must have all of this data. The full form also finds none in what {@code --redact} gives. */
        public JsonNode reportRedacting(String... data) throws IOException {
            assertThat(report.toString()).contains(data);
            if (LanguageSetup.IS_FULL) {
                Path page = incident.resolveSibling("redacted.html");
                Native.Result redacted = Native.run(
                        page.getParent(),
                        Workbench.HOME + "/bin/forensics",
                        "report",
                        "--redact",
                        "--json",
                        "--html",
                        page.toString(),
                        "--time-limit",
                        "10m",
                        incident.toString());
                assertThat(redacted.status()).as(redacted.output()).isZero();
                assertThat(List.of(redacted.output(), Files.readString(page)))
                        .allSatisfy(text -> assertThat(text)
                                .contains(report.at("/failure/stack/0/function").asText())
                                .doesNotContain(data));
            }
            return report;
        }
    }

    private FailingService() {}

    /**
     * Starts the service in the directory, loads it, and reports on its end.
     *
     * @param command for a port on loopback
     * @param goodPath for a request's number. Each must be answered with 200.
     */
    public static Outcome run(
            Path directory, IntFunction<List<String>> command, IntFunction<String> goodPath, String badPath)
            throws Exception {
        try (Workbench bench = new Workbench(directory)) {
            RunningDaemon daemon = new RunningDaemon(bench, List.of(), CONFIGURATION);
            int port = Native.freePort();
            Path output = directory.resolve("service.log");
            Process service = bench.start(
                    Workbench.join(daemon.launcher("shop"), command.apply(port).toArray(String[]::new)), output);
            Workbench.until("the service answers", () -> !service.isAlive() || get(port, goodPath.apply(0)) == 200);
            assertThat(load(port, goodPath)).as(Files.readString(output)).containsExactly(200);
            get(port, badPath);
            JsonNode stored = daemon.awaitIncident("shop");
            Path incident = Path.of(stored.get("path").asText());
            long reportNs = System.nanoTime();
            Native.Result report = Native.run(
                    directory,
                    Workbench.HOME + "/bin/forensics",
                    "report",
                    "--json",
                    "--time-limit",
                    "10m",
                    incident.toString());
            double seconds = (System.nanoTime() - reportNs) / 1e9;
            assertThat(report.status()).as(report.output()).isZero();
            String json = report.output().substring(report.output().indexOf("{\"service\""));
            JsonNode parsed = new ObjectMapper().readTree(json);
            System.out.printf(
                    "%s: the report on an %s crash took %.1f s%n",
                    command.apply(port).get(0), parsed.path("mode").asText(), seconds);
            return new Outcome(incident, stored, parsed);
        }
    }

    /** Returns the statuses that several clients got. */
    private static Set<Integer> load(int port, IntFunction<String> path) {
        long startNs = System.nanoTime();
        Set<Integer> statuses = ConcurrentHashMap.newKeySet();
        AtomicInteger last = new AtomicInteger();
        Runnable client = () -> {
            for (int number; (number = last.incrementAndGet()) <= REQUESTS; ) {
                LockSupport.parkNanos(startNs + LOAD.toNanos() * number / REQUESTS - System.nanoTime());
                statuses.add(get(port, path.apply(number)));
            }
        };
        Stream.generate(() -> CompletableFuture.runAsync(client, task -> new Thread(task).start()))
                .limit(CLIENTS)
                .toList()
                .forEach(CompletableFuture::join);
        return statuses;
    }

    /** The status, or zero if there is no answer. */
    private static int get(int port, String path) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.setSoTimeout((int) Workbench.DEADLINE.toMillis());
            String request = "GET " + path + " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
            socket.getOutputStream().write(request.getBytes(StandardCharsets.UTF_8));
            String answer = new String(socket.getInputStream().readAllBytes(), StandardCharsets.ISO_8859_1);
            return answer.matches("(?s)HTTP/1\\.. \\d{3}.*") ? Integer.parseInt(answer.substring(9, 12)) : 0;
        } catch (IOException e) {
            return 0;
        }
    }
}

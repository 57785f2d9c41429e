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
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;

/** An HTTP service under the real daemon with its defaults, which dies from one bad request among thousands. */
public final class FailingService {
    private static final int REQUESTS = LanguageSetup.IS_FULL ? 5000 : 1000;
    private static final Duration LOAD =
            Duration.ofSeconds(Long.getLong("forensics.load", LanguageSetup.IS_FULL ? 60 : 0));

    /** {@code stored} is the incident as the daemon lists it, and {@code report} what {@code report --json} printed. */
    public record Outcome(Path incident, JsonNode stored, JsonNode report) {}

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
            RunningDaemon daemon = new RunningDaemon(bench, List.of(), "");
            int port = Workbench.freePort();
            Path output = directory.resolve("service.log");
            Process service = bench.start(
                    Workbench.join(daemon.launcher("shop"), command.apply(port).toArray(String[]::new)), output);
            Workbench.until("the service answers", () -> !service.isAlive() || get(port, goodPath.apply(0)) == 200);
            long startNs = System.nanoTime();
            for (int number = 1; number <= REQUESTS; number++) {
                int status = get(port, goodPath.apply(number));
                assertThat(status)
                        .as(status == 200 ? "" : Files.readString(output))
                        .isEqualTo(200);
                LockSupport.parkNanos(startNs + LOAD.toNanos() * number / REQUESTS - System.nanoTime());
            }
            get(port, badPath);
            JsonNode stored = daemon.awaitIncident("shop");
            Path incident = Path.of(stored.get("path").asText());
            long reportNs = System.nanoTime();
            Native.Result report =
                    Native.run(directory, Workbench.HOME + "/bin/forensics", "report", "--json", incident.toString());
            System.out.printf("the report took %.1f s%n", (System.nanoTime() - reportNs) / 1e9);
            assertThat(report.status()).as(report.output()).isZero();
            String json = report.output().substring(report.output().indexOf("{\"service\""));
            return new Outcome(incident, stored, new ObjectMapper().readTree(json));
        }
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

package dev.forensics.tests.daemon;

import static dev.forensics.tests.daemon.RunningDaemon.replayFaithfully;
import static dev.forensics.tests.daemon.Workbench.awaitEnd;
import static dev.forensics.tests.daemon.Workbench.join;
import static dev.forensics.tests.daemon.Workbench.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.forensics.linux.sys.Kernel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RestartTest {
    private static final String CONFIGURATION =
            "defaults: {window: 3s, checkpoint-interval: 1s, " + RunningDaemon.EXACT + "}\n";
    private static final String PRINT_NOTIFICATIONS = """
            import socket
            listener = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
            listener.bind("notify")
            while True:
                print(listener.recv(4096).decode(), flush=True)
            """;

    @Test
    void servicesOutliveTheDaemonAndAreRecordedAgain(@TempDir Path directory) throws Exception {
        assumeTrue(Kernel.call(Kernel.Call.GETEUID) == 0, "taking over an agent takes root");
        try (Workbench bench = new Workbench(directory)) {
            RunningDaemon killed = new RunningDaemon(bench, List.of(), CONFIGURATION);
            RedisProcess redis = new RedisProcess(bench, killed.launcher("survivor"));
            Process doomed = bench.start(join(killed.launcher("doomed"), "sh", "-c", "read never"));
            killed.awaitRecording("doomed", doomed.pid());
            String pinned = killed.snapshot("doomed").get("id").asText();
            killed.ask("PUT", "/incidents/latest/pin").json();
            awaitEnd(killed.process.destroyForcibly());
            awaitEnd(doomed.destroyForcibly());
            redis.increment(1000);

            Path notifications = directory.resolve("notifications");
            bench.start(List.of("python3", "-c", PRINT_NOTIFICATIONS), notifications);
            until("the listener is bound", () -> Files.exists(directory.resolve("notify")));
            RunningDaemon stopped = new RunningDaemon(
                    bench,
                    List.of("env", "NOTIFY_SOCKET=" + directory.resolve("notify"), "WATCHDOG_USEC=1000000"),
                    CONFIGURATION);
            assertThat(stopped.ask("GET", "/incidents/" + pinned)
                            .json()
                            .get("pinned")
                            .asBoolean())
                    .isTrue();
            until("the lost ring is sealed", () -> stopped.log().contains("doomed: sealed"));
            assertThat(stopped.log()).containsSubsequence("ready:", "doomed: sealed");
            JsonNode lost = stopped.incidents("doomed").stream()
                    .filter(incident -> incident.get("trigger").asText().equals("lost"))
                    .findFirst()
                    .orElseThrow();
            replayFaithfully(lost);
            assertRecorded(stopped, redis);
            stopped.process.destroy();
            assertThat(awaitEnd(stopped.process)).isZero();
            until("the last notification", () -> Files.readString(notifications).contains("STOPPING=1"));
            assertThat(Files.readAllLines(notifications)).contains("READY=1", "WATCHDOG=1", "STOPPING=1");
            redis.increment(1000);

            RunningDaemon last = new RunningDaemon(bench, List.of(), CONFIGURATION);
            assertRecorded(last, redis);
            assertThat(last.incidents("doomed")).hasSize(2);
            assertThat(redis.ask("GET", "count")).isEqualTo("4000");
        }
    }

    @Test
    void onIncidentIsRunAgainAfterItFailsAndAfterItDiesWithTheDaemon(@TempDir Path directory) throws Exception {
        Files.writeString(directory.resolve("upload"), """
                echo run >>runs
                case $(wc -l <runs) in
                1) exit 1 ;;
                2) touch hanging; exec sleep 120 ;;
                *) cp "$1" uploaded ;;
                esac
                """);
        String configuration = CONFIGURATION + "incidents: {on-incident: [sh, upload, '{path}']}";
        try (Workbench bench = new Workbench(directory)) {
            RunningDaemon killed = new RunningDaemon(bench, List.of(), configuration);
            bench.run(join(killed.launcher("crashing"), "sh", "-c", "kill -SEGV $$"));
            until("the second attempt runs", () -> Files.exists(directory.resolve("hanging")));
            List<ProcessHandle> command = killed.process.descendants().toList();
            awaitEnd(killed.process.destroyForcibly());
            command.forEach(ProcessHandle::destroyForcibly);

            RunningDaemon next = new RunningDaemon(bench, List.of(), configuration);
            until(
                    "nothing is left to send",
                    () -> next.data.resolve("outbox").toFile().list().length == 0);
            assertThat(directory.resolve("uploaded"))
                    .hasSameBinaryContentAs(
                            Path.of(next.awaitIncident("crashing").get("path").asText()));
            assertThat(Files.readAllLines(directory.resolve("runs"))).hasSize(3);
        }
    }

    private static void assertRecorded(RunningDaemon daemon, RedisProcess redis) throws Exception {
        daemon.awaitRecording("survivor", redis.process.pid());
        redis.increment(1000);
        assertThat(daemon.service("survivor").get("events").asLong()).isGreaterThan(1000);
        assertThat(replayFaithfully(daemon.snapshot("survivor")).events()).isGreaterThan(1000);
    }
}

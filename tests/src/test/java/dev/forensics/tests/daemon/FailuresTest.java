package dev.forensics.tests.daemon;

import static dev.forensics.tests.daemon.RunningDaemon.replayFaithfully;
import static dev.forensics.tests.daemon.Workbench.join;
import static dev.forensics.tests.daemon.Workbench.until;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Under the default triggers real failures are kept, and the rate limit tells one bug from another. */
class FailuresTest {
    private static Workbench bench;
    private static RunningDaemon daemon;
    private static Process parentOfWorker;
    private static Process parentOfStopped;

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        bench = new Workbench(directory);
        // Old enough to count as a worker by the time that its test runs, or soon after.
        parentOfWorker = bench.start(List.of("sh", "-c", "sh -c 'sleep 10; touch old; read line; exit 9'; read line"));
        parentOfStopped = bench.start(List.of(
                "sh",
                "-c",
                "sh -c 'trap \"exit 1\" TERM; sleep 10; touch settled; read line'; touch stopped; read line; exit 4"));
        daemon = new RunningDaemon(
                bench, List.of(), "defaults: {" + RunningDaemon.EXACT + "}\nincidents: {max-per-signature: 1}");
    }

    @AfterAll
    static void stop() throws Exception {
        bench.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            go       | go build -o go $S/fail.go                      | ./go                      | 2
            rust     | rustc -o rust $S/fail.rs                       | ./rust                    | 101
            aborting | rustc -C panic=abort -o aborting $S/fail.rs    | ./aborting                | SIGABRT
            python   | cp $S/fail.py .                                | /usr/bin/python3 fail.py  | 1
            node     | cp $S/fail.js .                                | node fail.js              | 1
            java     | javac -d . $S/Fail.java                        | java -Xint -XX:-UsePerfData -cp . Fail | 1
            exit     | gcc -O2 -pthread -o c $S/fail.c                | ./c exit                  | 3
            assert   | gcc -O2 -pthread -o c $S/fail.c                | ./c assert                | SIGABRT
            static   | gcc -O2 -pthread -static -s -o c $S/fail.c     | ./c assert                | SIGABRT
            handled  | gcc -O2 -pthread -o c $S/fail.c                | ./c handler-aborts        | SIGABRT
            resent   | gcc -O2 -pthread -o c $S/fail.c                | ./c handler-kills         | SIGSEGV
            """)
    void twoBugsGiveTwoIncidentsAndARepeatNone(String service, String build, String command, String end)
            throws Exception {
        Workbench.Result built =
                bench.run(List.of("env", "S=" + Workbench.HOME + "/tests/failures", "sh", "-c", build));
        assertThat(built.status()).as(built.output()).isZero();
        int crashes = 0;
        for (String bug : List.of("1 a", "2 bb", "1 cccc")) {
            bench.run(join(daemon.launcher(service), (command + " " + bug).split(" ", -1)));
            int expected = ++crashes;
            until(
                    "crash " + expected + " is counted",
                    () -> expected
                            == daemon.incidents(service).stream()
                                    .mapToInt(incident ->
                                            1 + incident.get("repeats").asInt())
                                    .sum());
        }
        List<JsonNode> stored = daemon.incidents(service);
        assertThat(stored)
                .extracting(incident -> incident.get("repeats").asInt())
                .containsExactly(0, 1);
        assertThat(stored.get(0)
                        .get(end.startsWith("SIG") ? "signal" : "exit_code")
                        .asText())
                .isEqualTo(end);
        replayFaithfully(stored.get(0));
    }

    @Test
    void aWorkerCountsByItsAgeAndNotByWhenItWasAttached() throws Exception {
        until("the worker is old", () -> Files.exists(bench.directory.resolve("old")));
        daemon.ask("POST", "/services/pool/attach?pid=" + parentOfWorker.pid()).json();
        daemon.awaitRecording(
                "pool", parentOfWorker.children().findAny().orElseThrow().pid());
        parentOfWorker.getOutputStream().write('\n');
        parentOfWorker.getOutputStream().flush();
        assertThat(daemon.awaitIncident("pool").get("exit_code").asInt()).isEqualTo(9);
        assertThat(parentOfWorker.isAlive()).isTrue();
    }

    /** As PostgreSQL's workers do at a clean shutdown. The first trigger names the incident. */
    @Test
    void aWorkerThatAnswersSigtermWithExitCodeOneHasNotFailed() throws Exception {
        until("the worker is old", () -> Files.exists(bench.directory.resolve("settled")));
        ProcessHandle worker = parentOfStopped.children().findAny().orElseThrow();
        daemon.ask("POST", "/services/stopping/attach?pid=" + parentOfStopped.pid())
                .json();
        daemon.awaitRecording("stopping", worker.pid());
        worker.destroy();
        until("the worker has ended", () -> Files.exists(bench.directory.resolve("stopped")));
        parentOfStopped.getOutputStream().close();
        assertThat(daemon.awaitIncident("stopping").get("exit_code").asInt()).isEqualTo(4);
    }
}

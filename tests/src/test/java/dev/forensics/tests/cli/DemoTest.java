package dev.forensics.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.abi.Signals;
import dev.forensics.tests.cli.BashSession.Running;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DemoTest {
    @TempDir
    Path directory;

    /** A killed process takes a moment to go. An orphan that nobody reaps counts as alive, but has no command. */
    private static void awaitEndOf(List<ProcessHandle> children) {
        assertThat(children).hasSizeGreaterThanOrEqualTo(2);
        Awaitility.await()
                .atMost(Duration.ofSeconds(30))
                .untilAsserted(() -> assertThat(children)
                        .allMatch(child -> child.info().command().isEmpty()));
    }

    @Test
    void theDemoCrashesReplaysAndLeavesOnlyItsIncident() throws Exception {
        BashSession shell = new BashSession(directory);
        try (Running demo = shell.start("exec forensics demo")) {
            demo.awaitOutput("Sending it load");
            List<ProcessHandle> children = demo.process().descendants().toList();

            String out = demo.finish().succeeded().out();

            assertThat(out).contains("died of SIGSEGV", "session 5 expired", "faithful replay");
            assertThat(out)
                    .containsSubsequence("Culprit: expire_session (server.c:", "| session->value = NULL;", "Try next");
            awaitEndOf(children);
        }
        assertThat(shell.temporaryFiles()).isEmptyDirectory();
        shell.run("forensics verify forensics-demo.incident").succeeded();
    }

    @Test
    void thePythonDemoNamesTheExceptionItsValuesAndItsRequest() throws Exception {
        BashSession shell = new BashSession(directory);
        assertThat(shell.run("forensics demo --language python").succeeded().out())
                .containsSubsequence(
                        "faithful replay",
                        "Culprit: unit_price (shop.py:",
                        "| return total // ",
                        "ZeroDivisionError",
                        "order = {'item': 'mug', 'quantity': 3, 'free': 3, 'shipping': 490}",
                        "GET /quote?item=mug&quantity=3&free=3",
                        "exceptions forensics-demo.incident");
        assertThat(shell.temporaryFiles()).isEmptyDirectory();
        shell.run("forensics demo --language cobol").refusedWith("choose c or python");
    }

    @Test
    void anInterruptedDemoLeavesNothing() throws Exception {
        BashSession shell = new BashSession(directory);
        try (Running demo = shell.start("exec env --default-signal forensics demo")) {
            demo.awaitOutput("Sending it load");
            List<ProcessHandle> children = demo.process().descendants().toList();

            shell.run("kill -INT " + demo.process().pid()).succeeded();

            BashSession.Result result = demo.finish();
            assertThat(result.status()).isEqualTo(128 + Signals.SIGINT);
            assertThat(result.err()).doesNotContain("doctor");
            awaitEndOf(children);
        }
        assertThat(shell.temporaryFiles()).isEmptyDirectory();
    }
}

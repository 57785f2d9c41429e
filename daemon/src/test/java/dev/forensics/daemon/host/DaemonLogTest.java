package dev.forensics.daemon.host;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.daemon.metrics.Metrics;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.linux.log.LogLevels;
import io.micrometer.prometheus.PrometheusConfig;
import io.micrometer.prometheus.PrometheusMeterRegistry;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.slf4j.Logger;

class DaemonLogTest {
    private final PrintStream original = System.err;
    private final ByteArrayOutputStream written = new ByteArrayOutputStream();
    private final PrintStream stderr = new PrintStream(written, true, StandardCharsets.UTF_8);

    @BeforeEach
    void capture() {
        System.setErr(stderr);
        Log.setOutput(new DaemonLog());
        Log.setLevels(LogLevels.parse("debug"));
    }

    @AfterEach
    void restore() {
        Log.setLevels(LogLevels.parse("error"));
        System.setErr(original);
    }

    private String log() {
        return written.toString(StandardCharsets.UTF_8);
    }

    @Test
    void aTaskThatKeepsFailingHasOneTraceAndIsCounted() {
        long before = Log.internalErrors();
        for (int i = 0; i < 3; i++) {
            Background.logFailureOf(() -> {
                throw new IllegalStateException("a bug");
            });
        }

        assertThat(log())
                .containsOnlyOnce("error:   java.lang.IllegalStateException: a bug\n")
                .contains("seen 3 times");
        assertThat(new Metrics(new PrometheusMeterRegistry(PrometheusConfig.DEFAULT))
                        .scrape(List.of(), new Metrics.Disk(0, 0, 0)))
                .contains("\nforensics_internal_errors_total " + (before + 3) + ".0\n");
    }

    @Test
    void whatAUserCanCureIsOneLine() {
        for (RuntimeException failure : List.of(new ForensicsException("no room"), Refusal.conflict("no room"))) {
            Background.logFailureOf(() -> {
                throw failure;
            });
        }

        assertThat(log().lines()).hasSize(2).allMatch(line -> line.endsWith("Z error: no room"));
    }

    @Test
    void aStuckOutputHoldsNoThreadThatLogsDetail() throws InterruptedException {
        Logger logger = Log.of(DaemonLogTest.class);
        Thread recorder = new Thread(() -> {
            for (int i = 0; i < 2000; i++) {
                logger.debug("step {}", i);
            }
        });
        synchronized (written) {
            recorder.start();
            recorder.join(60_000);
            assertThat(recorder.isAlive()).isFalse();
        }
        for (int tries = 0; tries < 60 && !log().contains("step 999\n"); tries++) {
            DaemonLog.flush();
        }
        DaemonLog.flush();

        assertThat(log())
                .contains("debug: daemon.host.DaemonLogTest: step 0\n")
                .containsPattern("warning: the log was too slow for \\d+ messages");
    }
}

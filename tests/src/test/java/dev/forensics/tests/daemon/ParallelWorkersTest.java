package dev.forensics.tests.daemon;

import static dev.forensics.tests.daemon.Workbench.join;
import static dev.forensics.tests.daemon.Workbench.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.tests.support.ParallelWorkers;
import dev.forensics.tests.support.TestPrograms;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ParallelWorkersTest {
    private static final Duration WORK = Duration.ofMillis(300);

    @Test
    void theyShowInTheStatusAndOutliveAKilledDaemon(@TempDir Path directory) throws Exception {
        try (Workbench bench = new Workbench(directory)) {
            RunningDaemon daemon = new RunningDaemon(bench, List.of(), "defaults: {" + RunningDaemon.EXACT + "}\n");
            Path output = directory.resolve("pool.out");
            Process pool = bench.start(
                    join(
                            daemon.launcher("pool"),
                            TestPrograms.build(ParallelWorkers.PROGRAM).toString(),
                            "serve"),
                    output);

            until("workers run in parallel", () -> {
                double share = daemon.service("pool").path("serial_share").asDouble();
                return daemon.service("pool").path("parallel_runs").asLong() > 100 && share > 0 && share < 1;
            });
            assertThat(bench.run(List.of(Workbench.HOME + "/bin/forensics", "status", "--socket", "control.sock"))
                            .output())
                    .containsPattern("pool: workers run in parallel; the serial share is .*%, which allows");
            assertThat(bench.run(List.of("curl", "-qsS", "--noproxy", "*", daemon.address() + "/metrics"))
                            .output())
                    .containsPattern("forensics_parallel_runs_total\\{service=\"pool\",?} [1-9]");
            assertThat(daemon.service("pool").get("mode").asText()).isEqualTo("exact");

            daemon.process.destroyForcibly().waitFor();

            for (ProcessHandle worker : pool.children().toList()) {
                Duration enough = cpuTimeOf(worker).plus(WORK);
                until("the worker goes on", () -> cpuTimeOf(worker).compareTo(enough) > 0);
            }
            Files.createFile(directory.resolve("stop"));
            assertThat(Workbench.awaitEnd(pool)).as(Files.readString(output)).isZero();
            assertThat(output).content().contains("jobs ");
        }
    }

    private static Duration cpuTimeOf(ProcessHandle process) {
        return process.info().totalCpuDuration().orElseThrow();
    }
}

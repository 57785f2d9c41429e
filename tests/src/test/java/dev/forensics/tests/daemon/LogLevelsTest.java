package dev.forensics.tests.daemon;

import static dev.forensics.tests.daemon.Workbench.join;
import static dev.forensics.tests.daemon.Workbench.until;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LogLevelsTest {
    @Test
    void theConfigurationAndAReloadSetTheLevelOfEachPackage(@TempDir Path directory) throws Exception {
        try (Workbench bench = new Workbench(directory)) {
            RunningDaemon daemon = new RunningDaemon(bench, List.of(), "log: trace.ring=debug");
            bench.run(join(daemon.launcher("first"), "true"));
            until("the ring logs", () -> daemon.log().matches("(?s).* debug: trace.ring.Ring: \\S*/first: opened.*"));
            assertThat(daemon.log()).doesNotContain("debug: daemon.");

            daemon.reload("log: [info, daemon.control=debug]");
            assertThat(daemon.reload("log:\n- info\n- daemon=loud"))
                    .contains("forensics.yaml:6: log: 'loud' is not a log level.");
            bench.run(join(daemon.launcher("second"), "true"));
            daemon.ask("GET", "/incidents/a%0Aforged");
            until("the request is logged", () -> daemon.log().contains("gets 404"));

            assertThat(daemon.log())
                    .contains("asks POST /services/second/launch")
                    .doesNotContain("/second: opened", "\nforged", "internal error");
        }
    }
}

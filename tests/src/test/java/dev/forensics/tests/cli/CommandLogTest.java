package dev.forensics.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CommandLogTest {
    @TempDir
    Path directory;

    @Test
    void recordLogsTheChosenPackagesOnStderrWithNamesEscaped() throws Exception {
        BashSession.Result result = new BashSession(directory)
                .run("cp /bin/echo $'a\\e[2J' && FORENSICS_LOG=cli=debug,trace.ring=debug"
                        + " forensics record -o run.incident -- $'./a\\e[2J' secret")
                .succeeded();

        assertThat(result.out()).isEqualTo("secret\n");
        assertThat(result.err())
                .contains("debug: cli.RecordCommand: recording ", "a\\x1b[2J", "debug: trace.ring.Ring: ")
                .doesNotContain("\u001b", "secret", "debug: record.");
    }

    @Test
    void badInputGetsNoStackTrace() throws Exception {
        BashSession session = new BashSession(directory);

        session.run("FORENSICS_LOG=loud forensics status").refusedWith("FORENSICS_LOG: 'loud' is not a log level");
        assertThat(session.run("echo text >bad.incident; FORENSICS_LOG=trace forensics info bad.incident")
                        .err())
                .contains("exiting with status 2")
                .doesNotContain("Exception", "internal error");
    }
}

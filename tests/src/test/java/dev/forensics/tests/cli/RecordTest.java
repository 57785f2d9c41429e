package dev.forensics.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.abi.Signals;
import dev.forensics.tests.cli.Shell.Result;
import dev.forensics.tests.cli.Shell.Running;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecordTest {
    @TempDir
    Path directory;

    private Shell shell;

    @BeforeEach
    void createShell() throws Exception {
        shell = new Shell(directory);
    }

    @AfterEach
    void noRingIsLeft() {
        assertThat(shell.temporaryFiles()).isEmptyDirectory();
    }

    @Test
    void theCommandSeesWhatItWouldSeeNatively() throws Exception {
        Files.writeString(directory.resolve("show"), """
                #!/bin/sh
                printf '%s\\n' "$@" | od -c
                sort -z /proc/$$/environ | od -c
                ls -A /proc/self/fd .
                ulimit -n
                cat
                echo to-stderr >&2
                echo to-seven >&7
                exit 3
                """);
        String command =
                "chmod +x show; ulimit -Sn 512; echo input | env -i PATH=\"$PATH\" TMPDIR=tmp ODD=$'\\xff\\n' LC_ALL=C"
                        + " %s ./show '' $'\\xfe' @show -- -o --help 7>&1";

        Result natively = shell.run(command.formatted(""));
        Result recorded = shell.run(command.formatted("forensics record -o $'\\xc3\\xa9.incident'"));

        assertThat(natively.out()).contains("376", "377", "input", "to-seven");
        assertThat(recorded).isEqualTo(new Result(3, natively.out(), "to-stderr\n"));
        shell.run("test -s $'\\xc3\\xa9.incident' && rm *.incident").succeeded();
    }

    @Test
    void signalsPassThrough() throws Exception {
        shell.compile("signals");
        StringBuilder expected = new StringBuilder("ready\n");
        try (Running record = shell.start("exec env --default-signal forensics record -o a.incident -- ./signals")) {
            record.awaitOutput("ready");
            for (int signal : List.of(
                    Signals.SIGHUP,
                    Signals.SIGINT,
                    Signals.SIGQUIT,
                    Signals.SIGUSR1,
                    Signals.SIGUSR2,
                    Signals.SIGWINCH)) {
                shell.run("kill -" + signal + " " + record.process().pid()).succeeded();
                record.awaitOutput(
                        expected.append(signal).append(" from a process\n").toString());
            }
            record.process().destroy();
            assertThat(record.finish()).isEqualTo(new Result(7, expected.toString(), ""));
        }
        assertThat(shell.run("forensics replay a.incident").succeeded().out()).isEqualTo(expected.toString());
    }

    @Test
    void ctrlCArrivesOnce() throws Exception {
        shell.compile("signals");
        String command = "echo $$ >pid; exec env --default-signal forensics record -o a.incident -- ./signals";
        try (Running terminal = shell.start("SHELL=/bin/sh exec script -qefc '" + command + "' /dev/null")) {
            terminal.awaitOutput("ready");
            terminal.process().getOutputStream().write('C' - '@');
            terminal.process().getOutputStream().flush();
            terminal.awaitOutput("2 from a terminal");
            shell.run("kill -TERM $(<pid)").succeeded();

            Result result = terminal.finish();
            assertThat(result.out()).containsOnlyOnce("2 from a").contains("into a.incident");
            assertThat(result.status()).isEqualTo(7);
        }
    }

    @Test
    void aKilledRecordersRingIsRemovedByTheNext() throws Exception {
        try (Running killed = shell.start("exec forensics record -o a.incident -- sh -c 'echo ready; read line'")) {
            killed.awaitOutput("ready");
            Awaitility.await()
                    .atMost(Shell.DEADLINE)
                    .until(() -> shell.run("ls tmp/*/ring/lock").status() == 0);
            List<ProcessHandle> command = killed.process().descendants().toList();
            killed.process().destroyForcibly().waitFor();
            command.forEach(ProcessHandle::destroyForcibly);
        }
        assertThat(shell.temporaryFiles()).isNotEmptyDirectory();

        shell.run("forensics record -o a.incident -- true").succeeded();

        assertThat(shell.temporaryFiles()).isEmptyDirectory();
    }

    @Test
    void badInputGetsOneLineAndRunsNothing() throws Exception {
        Path kept = Files.writeString(directory.resolve("kept.incident"), "precious");

        shell.run("forensics record -o kept.incident -- no-such-command").refusedWith("no-such-command", "not found");
        shell.run("forensics record -o kept.incident -- ./kept.incident").refusedWith("not executable");
        shell.run("forensics record -o missing/a.incident -- touch ran")
                .refusedWith("missing/a.incident", "does not exist");
        shell.run("forensics record -o tmp -- touch ran").refusedWith("is a directory");
        shell.run("forensics record -o a --window 30 -- touch ran").refusedWith("--window", "30s");
        shell.run("forensics record -o a").refusedWith("CMD", "record --help");
        shell.run("forensics recrod").refusedWith("recrod", "did you mean record");

        assertThat(kept).hasContent("precious");
        assertThat(directory.resolve("ran")).doesNotExist();
    }

    @ParameterizedTest
    @CsvSource({"101, CAP_SYS_PTRACE", "157, Syscall User Dispatch", "319, memfd"})
    void aSandboxThatForbidsRecordingGetsOneLineAndRunsNothing(int call, String cause) throws Exception {
        shell.compile("forbid");
        Path kept = Files.writeString(directory.resolve("kept.incident"), "precious");

        shell.run("./forbid " + call + " forensics record -o kept.incident -- touch ran")
                .refusedWith(cause);

        assertThat(kept).hasContent("precious");
        assertThat(directory.resolve("ran")).doesNotExist();
    }
}

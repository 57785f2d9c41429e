package dev.forensics.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.TaskStat;
import dev.forensics.tests.cli.BashSession.Result;
import dev.forensics.tests.cli.BashSession.Running;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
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

    private BashSession shell;

    @BeforeEach
    void createShell() throws Exception {
        shell = new BashSession(directory);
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
    void itIsExactUnlessAnotherModeIsAskedFor() throws Exception {
        String command = "forensics record -o a.incident --stats stats.json %s -- sleep 0.1 && cat stats.json";

        JsonNode exact = shell.run(command.formatted("")).succeeded().json();
        JsonNode observed =
                shell.run(command.formatted("--mode observe")).succeeded().json();

        assertThat(exact.get("exact_seconds").asDouble()).isPositive();
        assertThat(exact.get("observed_seconds").asDouble()).isZero();
        assertThat(observed.get("exact_seconds").asDouble()).isZero();
        assertThat(observed.get("observed_events").asLong()).isPositive();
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
    void ctrlZStopsTheJobAndFgGivesItTheTerminalBack() throws Exception {
        Files.writeString(directory.resolve("job"), """
                set -m
                forensics record -o a.incident -- sh -c 'echo $$ >pid; echo ready; read line; echo "got $line"; exit 5'
                echo "stopped with $?"
                until grep -q '^State:.T' "/proc/$(<pid)/status"; do sleep 0.05; done
                echo resuming
                fg
                """);
        try (Running terminal =
                shell.start("SHELL=/bin/sh exec script -qefc 'env --default-signal bash job' /dev/null")) {
            OutputStream keys = terminal.process().getOutputStream();
            terminal.awaitOutput("ready");
            keys.write('Z' - '@');
            keys.flush();
            terminal.awaitOutput("resuming");
            keys.write("typed\n".getBytes(StandardCharsets.US_ASCII));
            keys.flush();
            Result result = terminal.finish();
            assertThat(result.out()).contains("stopped with 148", "got typed");
            assertThat(result.status()).isEqualTo(5);
        }
    }

    /** The pipe ends when the recorder does, which may be after the process that the caller knows. */
    @ParameterizedTest
    @CsvSource({"ABRT, 134", "SEGV, 139", "KILL, 137"})
    void aProgramThatSignalsItsWholeGroupLeavesItsIncident(String signal, int status) throws Exception {
        Result run = shell.run("ulimit -c 0; setsid forensics record -o a.incident -- sh -c 'echo last; kill -" + signal
                + " 0' | cat");
        assertThat(run.status()).isEqualTo(status);
        Result replay = shell.run("forensics replay a.incident").succeeded();
        assertThat(replay.out()).isEqualTo("last\n");
        assertThat(replay.err()).contains("SIG" + signal);
    }

    @Test
    void aSignalToItsOwnGroupReachesTheProgramOnce() throws Exception {
        Result run = shell.run(
                "setsid forensics record -o a.incident -- sh -c 'trap \"echo got\" USR1; kill -USR1 0; sleep 0.5; :'");
        assertThat(run).isEqualTo(new Result(0, "got\n", ""));
    }

    @ParameterizedTest
    @CsvSource({"true, false", "false, true", "true, true"})
    void aKilledRecordLeavesAnIncidentAndTheProgramRunning(boolean killsFront, boolean killsJvm) throws Exception {
        String program = "while [ ! -e stop ]; do echo tick; sleep 0.05; done; touch stopped";
        try (Running record = shell.start(
                "exec forensics record -o a.incident --checkpoint-interval 200ms -- sh -c '" + program + "'")) {
            record.awaitOutput("tick");
            long segmentsBefore = segmentsOnDisk();
            until("the output is on disk", () -> segmentsOnDisk() > segmentsBefore + 3);
            ProcessHandle jvm = record.process().children().findAny().orElseThrow();
            if (killsFront && killsJvm) {
                shell.run("kill -STOP %d %d; kill -KILL %1$d %2$d"
                                .formatted(record.process().pid(), jvm.pid()))
                        .succeeded();
                until(
                        "the recorder is gone",
                        () -> TaskStat.of((int) jvm.pid())
                                .map(TaskStat::hasProcessEnded)
                                .orElse(true));
                assertThat(shell.run("forensics recover").succeeded().err()).contains("a.incident");
            } else {
                (killsJvm ? jvm : record.process().toHandle()).destroyForcibly();
            }
            assertThat(record.finish().status()).isEqualTo(137);
            until("the ring is sealed", () -> shell.temporaryFiles().toFile().list().length == 0);
        } finally {
            Files.writeString(directory.resolve("stop"), "");
        }
        until("the program ends by itself", () -> Files.exists(directory.resolve("stopped")));
        assertThat(shell.run("forensics replay a.incident").succeeded().out()).startsWith("tick\n");
    }

    private long segmentsOnDisk() throws Exception {
        return shell.run("ls -d tmp/*/ring/*/segments/*").out().lines().count();
    }

    @Test
    void anIncidentThatCannotGoWhereItBelongsIsKept() throws Exception {
        shell.run("mkdir out; forensics record -o out/a.incident -- rmdir out")
                .refusedWith("the incident is in", "tmp/");
        shell.run("mv tmp/*.incident a.incident && forensics replay a.incident").succeeded();
    }

    @Test
    void aDaemonIsLeftRunningUnlessAskedFor() throws Exception {
        Files.writeString(
                directory.resolve("daemon"),
                "for i in $(seq 300); do [ -e stop ] && break; sleep 0.1; done; touch stopped");
        Result run = shell.run("forensics record -o a.incident -- sh -c 'setsid -f sh daemon; exit 4'");
        assertThat(directory.resolve("stopped")).doesNotExist();
        Files.writeString(directory.resolve("stop"), "");
        assertThat(run.status()).isEqualTo(4);
        assertThat(run.err()).contains("run on unrecorded", "--wait");
        until("the daemon ends by itself", () -> Files.exists(directory.resolve("stopped")));
        shell.run("forensics replay a.incident").succeeded();

        shell.run("forensics record --wait -o a.incident -- setsid -f sh -c 'sleep 2; echo late'")
                .succeeded();
        assertThat(shell.run("forensics replay a.incident").succeeded().out()).isEqualTo("late\n");
    }

    private static void until(String what, Callable<Boolean> condition) {
        Awaitility.await(what).atMost(BashSession.DEADLINE).until(condition);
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
        shell.run("forensics record -o a --mode fast -- touch ran").refusedWith("--mode", "auto, exact or observe");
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

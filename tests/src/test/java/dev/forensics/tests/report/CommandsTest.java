package dev.forensics.tests.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.forensics.linux.abi.Signals;
import dev.forensics.tests.cli.BashSession;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands report, events and core, as a script sees them. */
class CommandsTest {
    @TempDir
    static Path directory;

    private static BashSession shell;

    @BeforeAll
    static void record() throws IOException, InterruptedException {
        Path program = Cases.build("crashes/divide_by_zero.c", directory.resolve("shards"), "-O0");
        Cases.record(directory, List.of(program.toString()));
        Files.delete(program);
        shell = new BashSession(directory);
    }

    @AfterEach
    void nothingIsLeft() {
        assertThat(shell.temporaryFiles()).isEmptyDirectory();
    }

    /** Returns the assignment that puts it first in PATH. */
    private static String replaceGdb(String name, String script) throws IOException {
        Path gdb = Files.createDirectories(directory.resolve(name)).resolve("gdb");
        Files.writeString(gdb, "#!/bin/sh\n" + script + "\n");
        Files.setPosixFilePermissions(gdb, PosixFilePermissions.fromString("rwx------"));
        return "PATH=" + gdb.getParent() + ":$PATH ";
    }

    @Test
    void theReportKeepsItsJsonFields() throws Exception {
        JsonNode report = shell.run("forensics report run.incident --json --time-limit 10m")
                .succeeded()
                .json();

        assertThat(String.join(" ", BashSession.fields(report)))
                .isEqualTo(
                        "service pid command summary signal mode culprit trail trail_end last_input_of_thread request threads"
                                + " tasks deadlock recent_from_event recent_from_ns last_inputs last_output last_failures warnings");
        assertThat(String.join(" ", BashSession.fields(report.path("culprit"))))
                .isEqualTo("reason function file line location pid tid event moment seconds_before link inferred");
        assertThat(report.path("culprit").path("function").asText()).isEqualTo("configure");
        assertThat(report.path("trail").findValuesAsText("kind")).containsExactly("crash", "write", "input", "call");
        assertThat(String.join(" ", BashSession.fields(report.at("/trail/1"))))
                .isEqualTo("kind text pid tid event moment time_ns seconds_before instruction at stack inferred");
        assertThat(String.join(" ", BashSession.fields(report.at("/trail/1/at"))))
                .isEqualTo("pc function file line module offset is_signal_frame language");
        assertThat(String.join(" ", BashSession.fields(report.at("/threads/0"))))
                .isEqualTo("tid name crashed stack last_calls");
    }

    @Test
    void withoutGdbTheReportSaysWhatItCan() throws Exception {
        BashSession.Result result =
                shell.run("""
                mkdir no-gdb && trap 'rm -r no-gdb' EXIT
                ln -s /usr/bin/* no-gdb && rm no-gdb/gdb
                JAVA_HOME=%s PATH=${PATH%%%%:*}:$PWD/no-gdb forensics report run.incident
                """.formatted(System.getProperty("java.home"))).succeeded();
        assertThat(result.err()).contains("there are no stacks", "install the gdb package");
        assertThat(result.out()).contains("died of SIGFPE", "No culprit", "#0  ?? (shards+0x", "SHARDS 0");
    }

    @Test
    void aTerminalShowsProgress() throws Exception {
        String slowGdb = replaceGdb("slow", """
                timeout 120 sh -c 'until grep -q "going to the end" "$TMPDIR/../screen"; do sleep 0.1; done'
                exec /usr/bin/gdb "$@"
                """);
        assertThat(shell.run(slowGdb + "script -fqec 'forensics report run.incident' screen")
                        .succeeded()
                        .out())
                .containsPattern("going to the end\\.\\.\\. \\d+ s\r")
                .contains("\033[Kshards (pid ");
    }

    @Test
    void anInterruptedReportLeavesNothing() throws Exception {
        // This gdb gets only the first questions, which keeps the report waiting in mid-work.
        String stuckGdb = replaceGdb("stuck", """
                { read -r question; echo "$question"; read -r question; touch "$TMPDIR/../asked"; cat >/dev/null; } | /usr/bin/gdb "$@"
                """);
        try (BashSession.Running report =
                shell.start(stuckGdb + "exec env --default-signal forensics report run.incident --html cut.html")) {
            await().atMost(Duration.ofMinutes(3)).until(() -> Files.exists(directory.resolve("asked")));
            List<ProcessHandle> children = report.process().descendants().toList();
            shell.run("kill -INT " + report.process().pid()).succeeded();
            BashSession.Result result = report.finish();
            assertThat(result.status()).isEqualTo(128 + Signals.SIGINT);
            assertThat(result.out() + result.err()).isEmpty();
            assertThat(children).hasSizeGreaterThan(2);
            await().atMost(Duration.ofMinutes(1)).until(() -> children.stream().noneMatch(CommandsTest::runs));
        }
        assertThat(directory).isDirectoryNotContaining("glob:**{cut.html,.partial}");
    }

    /** An orphan that nobody reaps counts as alive, but has no command. */
    private static boolean runs(ProcessHandle process) {
        return process.info().command().isPresent();
    }

    @Test
    void eventsKeepTheirJsonFields() throws Exception {
        List<String> lines = shell.run("forensics events run.incident --json --call read,SIGFPE --bytes 7")
                .succeeded()
                .out()
                .lines()
                .toList();
        JsonNode read = new ObjectMapper().readTree(lines.get(lines.size() - 2));
        assertThat(String.join(" ", BashSession.fields(read)))
                .isEqualTo("pid tid event time_ns kind name text result fd fd_name direction data cut");
        assertThat(read.path("data").asText()).isEqualTo("\"SHARDS \"...");
        assertThat(read.path("result").asInt()).isEqualTo(9);
        assertThat(lines.get(lines.size() - 1)).contains("\"kind\":\"signal\"", "\"name\":\"SIGFPE\"");
    }

    @Test
    void gdbOpensACoreOfAnEarlierMomentAndOfTheCrash() throws Exception {
        String event = shell.run("forensics events run.incident --call read | grep 'SHARDS 0' | grep -oP '#\\K\\d+'")
                .succeeded()
                .out()
                .strip();

        assertThat(openCore("before", "--at " + event))
                .containsSubsequence("read", "in configure ()", "in main ()", "$1 = {shards = 16}")
                .doesNotContain("SIGFPE");
        assertThat(openCore("crash", ""))
                .containsSubsequence("terminated with signal SIGFPE", "in shard_of (key=7)", "$1 = {shards = 0}");
    }

    private static String openCore(String name, String options) throws IOException, InterruptedException {
        String said = shell.run("forensics core run.incident -o %s.core --sysroot %1$s %s".formatted(name, options))
                .succeeded()
                .err();
        BashSession.Result gdb = shell.run(
                said.strip().replaceFirst(".*open it with: ", "") + " -nx -batch -ex backtrace -ex 'print settings'");
        return gdb.succeeded().out();
    }

    @Test
    void mistakesAreRefused() throws Exception {
        shell.run("forensics events run.incident --call raed").refusedWith("no call or signal named raed");
        shell.run("forensics events run.incident --since 2s --until 1s").refusedWith("--since is later");
        shell.run("forensics report run.incident --pid 1").refusedWith("no process 1");
        shell.run("forensics report run.incident --html run.incident").refusedWith("is the incident itself");
        shell.run("forensics core run.incident -o late.core --at 999999").refusedWith("there is no event 999999");
        assertThat(directory.resolve("late.core")).doesNotExist();
    }
}

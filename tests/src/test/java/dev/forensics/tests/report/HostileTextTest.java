package dev.forensics.tests.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.tests.cli.BashSession;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Data, thread names and file names full of markup, escape sequences and gdb commands stay text. */
class HostileTextTest {
    private static final String PROGRAM = "<s>\033[1m\nshell touch pwned\n'\"$(touch pwned)";
    private static final String CONTROLS = "[\\p{Cc}\\p{Cf}&&[^\\n]]";

    @TempDir
    static Path directory;

    private static BashSession shell;

    @BeforeAll
    static void record() throws IOException, InterruptedException {
        Path program = Files.move(
                Cases.build("hostile_text.c", directory.resolve("program"), "-O0"), directory.resolve(PROGRAM));
        Cases.record(directory, List.of(program.toString()), "MIDPOINT=1");
        shell = new BashSession(directory);
    }

    @AfterEach
    void nothingWasRun() throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            assertThat(files).noneMatch(file -> file.endsWith("pwned"));
        }
    }

    @Test
    void inTheReportAndOnItsPage() throws Exception {
        // Even a user who trusts every script must not get an incident's.
        Files.writeString(directory.resolve(".gdbinit"), "set auto-load safe-path /\n");
        BashSession.Result report = shell.run(
                        "HOME=$PWD forensics report run.incident --html report.html --time-limit 10m")
                .succeeded();
        assertThat(report.out() + report.err())
                .doesNotContainPattern(CONTROLS)
                .doesNotContainPattern("(?m)^shell")
                .contains(
                        "Culprit: main",
                        "(<b>\\x1b[2J\\n!id)",
                        "<u>\\x1b[5m';shell touch pwned.c:1",
                        "<i>\\x1b[31m\\n.log");

        try (Browser browser = new Browser(directory.resolve("profile"))) {
            browser.open(directory.resolve("report.html"));
            assertThat(browser.textOf("main"))
                    .contains(
                            "</script><img src=x onerror=alert(1)>", "@DATA@", "<b>\\u{1b}[2J", "<s>\\u{1b}[1m", "<u>")
                    .doesNotContainPattern(CONTROLS);
            assertThat(browser.evaluate("document.querySelectorAll('img, b, i, s, u').length"))
                    .isEqualTo("0");
            browser.assertQuiet();
        }
    }

    /** Without this, the test above might pass because the script is a dud. */
    @Test
    void aTrustingGdbWouldRunTheProgramsScript() throws Exception {
        shell.run("gdb -nx -batch -iex 'set auto-load safe-path /' ./'<s>'* && rm \"$TMPDIR/pwned\"")
                .succeeded();
    }

    @Test
    void inTheEvents() throws Exception {
        BashSession.Result events =
                shell.run("forensics events run.incident -s 200").succeeded();
        assertThat(events.out())
                .doesNotContainPattern(CONTROLS)
                .doesNotContainPattern("(?m)^shell")
                .contains("\\x1b]0;title\\x07\\xe2\\x80\\xae\\nshell touch pwned");
    }

    @Test
    void inTheCommandThatOpensACore() throws Exception {
        BashSession.Result core = shell.run("forensics core run.incident -o crash.core --sysroot files")
                .succeeded();
        assertThat(core.err()).doesNotContainPattern(CONTROLS).hasLineCount(1);
        String gdb = core.err().strip().replaceFirst(".*open it with: ", "");
        BashSession.Result session =
                shell.run(gdb + " -nx -batch -ex 'print sizeof request' -ex 'info threads' -ex bt");
        assertThat(session.out()).contains("$1 = ").doesNotContain("\033");
    }

    @Test
    void inGdb() throws Exception {
        BashSession.Result session = shell.run("forensics replay run.incident --gdb --at crash -- -nx -batch -ex bt");
        assertThat(session.out() + session.err()).contains("<u>?[5m").doesNotContainPattern("[\\p{Cc}&&[^\\n\\t]]");
    }
}

package dev.forensics.tests.language.python;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.forensics.cli.report.Reports;
import dev.forensics.report.Report;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.tests.cli.BashSession;
import dev.forensics.tests.language.LanguageRun;
import dev.forensics.tests.report.Browser;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands around exceptions, as a user types them. */
class PythonCommandsTest {
    private static final String CONTROLS = "[\\p{Cc}\\p{Cf}&&[^\\n\\t]]";

    @TempDir
    Path directory;

    private BashSession record(String way) throws Exception {
        LanguageRun.exact(directory, Pythons.command(Pythons.SYSTEM, "failures.py", way));
        return new BashSession(directory);
    }

    private static List<JsonNode> objectsOf(BashSession.Result result, String function) throws IOException {
        return new ObjectMapper()
                        .readerFor(JsonNode.class)
                        .<JsonNode>readValues(result.succeeded().out())
                        .readAll()
                        .stream()
                        .filter(object -> object.at("/place/function").asText().matches(function))
                        .toList();
    }

    @Test
    void caughtExceptionsAreListedAndEachCanBeExplainedAndDebugged() throws Exception {
        BashSession shell = record("caught");
        assertThat(objectsOf(shell.run("forensics exceptions run.incident --json"), "price|caught"))
                .extracting(group ->
                        group.get("count").asInt() + " " + group.get("type").asText() + " "
                                + group.at("/last/message").asText())
                .containsExactly("20 KeyError 'plan'", "10 ValueError invalid literal for int() with base 10: 'x27'");

        String at = objectsOf(shell.run("forensics exceptions run.incident --each --json"), "price")
                .get(4)
                .get("at")
                .asText();
        assertThat(shell.run("forensics report run.incident --time-limit 10m --at " + at)
                        .succeeded()
                        .out())
                .containsSubsequence(
                        "threw at",
                        "Culprit: " + Pythons.place("price", "failures.py", "the lookup"),
                        "KeyError: 'plan'",
                        "user = {'id': 7}",
                        "number = 7",
                        "which threw");
        assertThat(shell.run("forensics replay run.incident --gdb --at " + at
                                + " -- -nx -batch -ex 'monitor exception' -ex 'monitor stack full' 2>&1")
                        .succeeded()
                        .out())
                .containsSubsequence(
                        "KeyError: 'plan'",
                        "user = {'id': 7}",
                        "Thread ",
                        "PyTraceBack_Here",
                        "price (failures.py:",
                        "number = 7",
                        "__libc_start_main");

        String event = at.substring(0, at.indexOf('.'));
        assertThat(Reports.investigate(directory.resolve("run.incident"), 0, event, List.of(), Duration.ofMinutes(10))
                        .report()
                        .failure()
                        .stack()
                        .get(0)
                        .locals())
                .containsExactly(new StackFrame.Local("user", "{'id': 29}"));
        shell.run("forensics report run.incident --at " + event + ".999").refusedWith("there is no throw");
    }

    @Test
    void whatCannotBeReplayedIsWarnedOfAndCostsNoReport() throws Exception {
        List<String> command = new ArrayList<>(List.of("/usr/bin/env"));
        command.addAll(Pythons.command(Pythons.SYSTEM, "failures.py", "lingers"));
        Path changed = directory.resolve("changed.incident");
        IncidentFile.rewrite(LanguageRun.exact(directory, command).incident(), changed, new IncidentFile.Editor() {
            @Override
            public byte[] chunk(ChunkRef chunk, byte[] payload) {
                return chunk.kind() == ChunkKind.EVENTS
                        ? new String(payload, StandardCharsets.ISO_8859_1)
                                .replace("A-MARKER", "B-MARKER")
                                .getBytes(StandardCharsets.ISO_8859_1)
                        : payload;
            }
        });

        Report report = Reports.investigate(changed, 0, List.of(), Duration.ofMinutes(10))
                .report();

        assertThat(report.warnings()).anyMatch(text -> text.startsWith("the search for the throw broke off: diverg"));
        assertThat(report.failure().describe()).isEqualTo("KeyError: 'plan'");
        assertThat(report.failureNote()).contains("from the memory");
        assertThat(report.trailEnd()).contains("broke off");
        assertThat(report.threads()).hasSize(1);
        assertThat(new BashSession(directory)
                        .run("forensics exceptions run.incident --until 1ms")
                        .err())
                .contains("before a process's last exec");
    }

    @Test
    void theProgramsTextStaysText() throws Exception {
        BashSession shell = record("hostile");
        for (String command : List.of(
                "report run.incident --time-limit 10m --html report.html",
                "exceptions run.incident",
                "replay run.incident --gdb --at $(forensics exceptions run.incident --each | awk '/Red/ {print $3}') -- -nx -batch -ex 'monitor exception'")) {
            assertThat(shell.run("forensics " + command + " 2>&1").succeeded().out())
                    .contains("\\x1b[31mRed", "\\x1b]0;title\\x07</script>")
                    .doesNotContainPattern(CONTROLS);
        }
        try (Browser browser = new Browser(directory.resolve("profile"))) {
            browser.open(directory.resolve("report.html"));
            assertThat(browser.textOf("#failure"))
                    .contains("\\u{1b}[31mRed", "</script><img src=x onerror=alert(1)>", "hostile (failures.py:")
                    .doesNotContainPattern(CONTROLS);
            assertThat(browser.evaluate("document.querySelectorAll('img').length"))
                    .isEqualTo("0");
            browser.assertQuiet();
        }
    }
}

package dev.forensics.tests.report;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.forensics.cli.output.JsonOutput;
import dev.forensics.cli.report.GdbCommand;
import dev.forensics.cli.report.ReportPage;
import dev.forensics.cli.report.Sources;
import dev.forensics.report.Findings;
import dev.forensics.report.Report;
import dev.forensics.tests.cli.BashSession;
import dev.forensics.tests.language.LanguageRun;
import dev.forensics.tests.language.LanguageSetup;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each crash has a secret in many places of its full report, and must have it nowhere in the redacted one. */
class RedactionTest {
    private static final String SECRET = "Zq7Kx9Wv";
    /** Longer than any number of the report's own that could match by chance. */
    private static final int PIECE = 6;

    private static final Path SCRIPT = LanguageSetup.SOURCES.resolve("python/secrets_everywhere.py");
    private static final List<String> PYTHON = List.of("/usr/bin/python3", "-IB", SCRIPT.toString(), SECRET);

    @TempDir
    Path directory;

    @Test
    void aPointerFromARequestInAllThreeForms() throws Exception {
        Path incident = withWarning(
                LanguageRun.exact(directory, program(), environment("pointer")).incident());
        Findings findings = Cases.investigate(incident);
        assertRedacts(
                findings,
                "/command",
                "/summary",
                "/trail/0/text",
                "/last_input_of_thread",
                "/request",
                "/threads/0/name",
                "/threads/0/last_calls",
                "/last_inputs",
                "/last_output",
                "/last_failures",
                "/warnings");
        Cases.assertBlames(findings.redacted(), "secrets.c", "CULPRIT");

        BashSession.Result text = new BashSession(directory)
                .run("forensics report --redact --time-limit 10m --html page.html " + incident)
                .succeeded();
        assertThat(text.out()).contains("died of SIGSEGV", "Redacted", "Culprit: rename_account", "#0  read_balance");
        assertThat(text.err()).contains("the full report has 1 warning");
        assertThat(tracesIn(text.out() + text.err() + Files.readString(directory.resolve("page.html"))))
                .isEmpty();
        try (Browser browser = new Browser(directory.resolve("profile"))) {
            browser.open(directory.resolve("page.html"));
            assertThat(browser.textOf("#threads")).contains("#0 read_balance (secrets.c:");
            browser.assertQuiet();
        }
    }

    @Test
    void anOverwrittenReturnAddressInTheCommandsJson() throws Exception {
        Path incident =
                LanguageRun.observed(directory, program(), environment("stack")).incident();
        assertRedacts(Cases.investigate(incident), "/threads/0/stack");

        BashSession.Result json = new BashSession(directory)
                .run("forensics report --redact --json --time-limit 10m run.incident")
                .succeeded();
        assertThat(json.json().get("redacted").asBoolean()).isTrue();
        assertThat(json.json().findValuesAsText("function")).contains("spoil_return_address");
        assertThat(tracesIn(json.out() + json.err())).isEmpty();
    }

    @Test
    void anExceptionWithItsLocalsCauseAndTasks() throws IOException {
        Findings findings = Cases.investigate(
                LanguageRun.exact(directory, PYTHON, environment("")).incident());
        assertRedacts(
                findings,
                "/command",
                "/summary",
                "/failure/message",
                "/failure/stack/0/locals",
                "/failure/causes/0/message",
                "/request",
                "/tasks",
                "/last_output");
        Report report = findings.redacted();
        assertThat(report.summary())
                .endsWith("ValueError, in charge (secrets_everywhere.py:" + LanguageSetup.lineOf(SCRIPT, "# THROW")
                        + ").");
        assertThat(report.failure().causes().get(0).type()).isEqualTo("KeyError");
        assertThat(report.tasks()).hasSameSizeAs(findings.report().tasks());
    }

    /** Without its last checkpoint, an observed failure is known only from what it printed. */
    @Test
    void aMessageThatPassesForFramesInATraceback() throws IOException {
        Path whole = LanguageRun.observed(directory, PYTHON, environment("")).incident();
        Path incident = edited(whole, "\"reason\":\"final\"", "\"reason\":\"periodic\"");
        assertRedacts(Cases.investigate(incident), "/failure/type", "/failure/stack", "/trail/0/stack", "/summary");
    }

    private List<String> program() throws IOException {
        return List.of(
                Cases.build("secrets.c", directory.resolve("program"), "-O0").toString(), SECRET);
    }

    private static String[] environment(String how) {
        return new String[] {"SECRET=" + SECRET, "HOW=" + how};
    }

    private Path withWarning(Path incident) {
        String warning = JsonOutput.text(new Manifest.Warning("/srv/" + SECRET + " was changed", ""));
        return edited(incident, "\"warnings\":[]", "\"warnings\":[" + warning + "]");
    }

    private Path edited(Path incident, String old, String replacement) {
        Path copy = directory.resolve("edited.incident");
        IncidentFile.rewrite(incident, copy, new IncidentFile.Editor() {
            @Override
            public byte[] manifest(byte[] json) {
                String text = new String(json, StandardCharsets.UTF_8);
                assertThat(text).contains(old);
                return text.replace(old, replacement).getBytes(StandardCharsets.UTF_8);
            }
        });
        return copy;
    }

    /** {@code places} are JSON pointers to where the full report has the secret. */
    private static void assertRedacts(Findings findings, String... places) throws IOException {
        JsonNode full = new ObjectMapper().readTree(JsonOutput.text(findings.report()));
        assertThat(places)
                .allSatisfy(place -> assertThat(tracesIn(full.at(place).toString()))
                        .as("%s: %s", place, full.at(place))
                        .isNotEmpty());
        Sources none = new Sources(null);
        GdbCommand gdb = new GdbCommand("run.incident", findings.report().pid());
        assertThat(tracesIn(ReportPage.render(findings, none, gdb))).isNotEmpty();

        String json = JsonOutput.text(findings.redacted());
        assertThat(tracesIn(json)).as(json).isEmpty();
        assertThat(tracesIn(ReportPage.renderRedacted(findings, none, gdb))).isEmpty();
    }

    /** The secret and its pieces that a text holds: as they are, and as hex or decimal numbers in either byte order. */
    private static List<String> tracesIn(String text) {
        List<String> forms = new ArrayList<>();
        for (String whole : List.of(SECRET, new StringBuilder(SECRET).reverse().toString())) {
            for (int start = 0; start + PIECE <= whole.length(); start++) {
                for (String piece : List.of(whole.substring(start, start + PIECE), whole.substring(start))) {
                    byte[] bytes = piece.getBytes(StandardCharsets.US_ASCII);
                    forms.add(piece.toLowerCase(Locale.ROOT));
                    forms.add(HexFormat.of().formatHex(bytes));
                    forms.add(HexFormat.ofDelimiter(" ").formatHex(bytes));
                    forms.add(new BigInteger(bytes).toString());
                }
            }
        }
        return forms.stream().filter(text.toLowerCase(Locale.ROOT)::contains).toList();
    }
}

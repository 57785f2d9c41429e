package dev.forensics.tests.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.cli.report.GdbCommand;
import dev.forensics.cli.report.ReportPage;
import dev.forensics.cli.report.Sources;
import dev.forensics.report.Findings;
import dev.forensics.report.Report;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PageTest {
    private static final String RANGE = "document.querySelector('#timeline').getAttribute('aria-label')";

    @TempDir
    Path directory;

    @Test
    void showsTheChainAndZoomsAndSearches() throws IOException {
        Path program = Cases.build("crashes/overflow.c", directory.resolve("overflow"), "-O0");
        Findings findings = Cases.investigate(Cases.record(directory, List.of(program.toString())));
        Report report = findings.report();
        String gdb = "forensics replay my.incident --gdb --pid " + report.pid() + " --at ";
        Path page = Files.writeString(
                directory.resolve("report.html"),
                ReportPage.render(findings, new Sources(Cases.SOURCES), new GdbCommand("my.incident", report.pid())));

        try (Browser browser = new Browser(directory.resolve("profile"))) {
            browser.open(page);
            assertThat(browser.textOf("#summary")).isEqualTo(report.summary());
            assertThat(browser.textOf("#culprit"))
                    .contains(
                            "rename_account",
                            "memcpy(account->name",
                            gdb + report.culprit().event());
            assertThat(browser.textOf("#chain"))
                    .containsSubsequence("Input puts", "<tcp 127.0.0.1:", "is written to", "The pointer in");
            assertThat(browser.evaluate(
                            "getComputedStyle(document.querySelector('#chain li:last-child'), '::before').content"))
                    .as("the number of the crash, as in the text")
                    .isEqualTo("\"1\"");
            assertThat(browser.textOf("#threads")).contains("#0 deposit (overflow.c:");

            String whole = browser.evaluate(RANGE);
            String picture = browser.evaluate("document.querySelector('#timeline').toDataURL()");
            browser.click("#zoom-in");
            assertThat(browser.evaluate(RANGE)).isNotEqualTo(whole);
            assertThat(browser.evaluate("document.querySelector('#timeline').toDataURL()"))
                    .isNotEqualTo(picture);
            browser.click("#zoom-all");
            assertThat(browser.evaluate(RANGE)).isEqualTo(whole).startsWith("1 threads from 0.000000");

            browser.click("#timeline", 0.5, 0.1);
            assertThat(browser.textOf("#moment code")).startsWith(gdb).matches(".* \\d+ms");

            browser.click("#search");
            browser.type("READ much-too-long");
            assertThat(browser.evaluate("document.querySelectorAll('#events tr').length"))
                    .isEqualTo("1");
            browser.click("#events tr");
            assertThat(browser.textOf("#chosen code"))
                    .isEqualTo(gdb + report.lastInputOfThread().event());
            browser.assertQuiet();
        }
    }
}

package dev.forensics.tests.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.cli.report.GdbCommand;
import dev.forensics.cli.report.ReportPage;
import dev.forensics.cli.report.Reports;
import dev.forensics.cli.report.Sources;
import dev.forensics.report.Findings;
import dev.forensics.report.Report;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.tests.support.ParallelWorkers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

class AcrossWorkersTest {
    @Test
    void theTrailLeadsThroughSharedMemoryToAnotherWorkersInput(
            @TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory) throws IOException {
        ParallelWorkers run = ParallelWorkers.recordCrash(directory);

        Findings findings = Reports.investigate(run.incident(), run.reader(), List.of(), Duration.ofMinutes(10));

        Report report = findings.report();
        Cases.assertBlames(report, "parallel_workers.c", "CULPRIT");
        assertThat(report.warnings()).isEmpty();
        assertThat(report.culprit().pid()).isEqualTo(run.writer());
        assertThat(report.trail()).noneMatch(TrailLink::inferred);
        assertThat(report.trail().get(0).pid()).isEqualTo(run.reader());
        TrailLink input = report.trail().get(report.trail().size() - 1);
        assertThat(input.pid()).isEqualTo(run.writer());
        assertThat(input.call().text()).containsSubsequence("read(", "BADPRICE");

        Path page = Files.writeString(
                directory.resolve("report.html"),
                ReportPage.render(findings, new Sources(Cases.SOURCES), new GdbCommand("my.incident", report.pid())));
        try (Browser browser = new Browser(directory.resolve("profile"))) {
            browser.open(page);
            assertThat(browser.textOf("#culprit"))
                    .contains("--pid " + run.writer() + " --at "
                            + report.culprit().moment());
            assertThat(browser.textOf("#chain")).contains("of process " + run.writer());
        }
    }
}

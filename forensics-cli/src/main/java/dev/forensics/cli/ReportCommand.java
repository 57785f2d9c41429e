package dev.forensics.cli;

import dev.forensics.cli.files.OutputFile;
import dev.forensics.cli.fleet.PendingReports;
import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.report.GdbCommand;
import dev.forensics.cli.report.ReportPage;
import dev.forensics.cli.report.ReportText;
import dev.forensics.cli.report.Reports;
import dev.forensics.cli.report.Sources;
import dev.forensics.linux.ForensicsException;
import dev.forensics.report.Findings;
import dev.forensics.report.Investigation;
import dev.forensics.report.Report;
import dev.forensics.store.fleet.RemoteIncident.ReportKind;
import dev.forensics.store.s3.S3Url;
import dev.forensics.trace.incident.IncidentFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "report",
        header = "Explain a crash, an exception or a hang, and name the guilty line.",
        description =
                "Replays the incident, and follows the bad value backwards to the write and the input that it came from. Where the process was only observed, it infers what it can, and says so.")
final class ReportCommand implements Callable<Integer> {
    @Option(names = "--pid", paramLabel = "PID", description = "Explain this process, not the one that crashed.")
    int pid;

    @Option(
            names = "--at",
            paramLabel = "MOMENT",
            description =
                    "Explain this throw from 'exceptions', or the last one before an event or a time such as 12.5s.")
    @Nullable
    String at;

    @Option(
            names = "--html",
            paramLabel = "FILE",
            description = "Also write the report as one page, with a timeline and the events.")
    @Nullable
    Path html;

    @Option(names = "--debug-dir", paramLabel = "DIR", description = "Look here for debug files, under .build-id.")
    List<Path> debugDirectories = new ArrayList<>();

    @Option(
            names = "--source-dir",
            paramLabel = "DIR",
            description = "Quote source lines from the files under this directory.")
    @Nullable
    Path sourceDirectory;

    @Option(
            names = "--time-limit",
            paramLabel = "DURATION",
            description = "Stop following the trail after this long (default 40s).")
    Duration timeLimit = Investigation.DEFAULT_TIME_LIMIT;

    @Option(
            names = "--redact",
            description =
                    "Give the stacks and the trail's places, and no data from the program's memory, calls or output.")
    boolean redact;

    @Mixin
    PendingOptions pending;

    @Mixin
    JsonOption json;

    @Mixin
    IncidentArgument incident;

    @Override
    public Integer call() throws InterruptedException {
        Stream.concat(debugDirectories.stream(), Stream.ofNullable(sourceDirectory))
                .filter(path -> !Files.isDirectory(path))
                .forEach(path -> {
                    throw new ForensicsException(path + " is not a directory");
                });
        pending.requireConsistent();
        if (pending.isSet) {
            return writePending();
        }
        if (html != null) {
            OutputFile.requireOtherThan(html, incident.source());
            OutputFile.requireWritable(html);
        }
        Findings findings;
        try (IncidentFile file = incident.open()) {
            findings = Reports.investigate(file, pid, at, debugDirectories, timeLimit);
        }
        Report report = redact ? findings.redacted() : findings.report();
        Sources sources = redact ? new Sources(sourceDirectory) : new Sources(sourceDirectory, findings.sources());
        GdbCommand gdb = new GdbCommand(incident.name(), findings.report().pid(), incident.identity.asArguments());
        json.print(report, () -> new ReportText(report, sources, gdb).print());
        if (html != null) {
            OutputFile.write(
                    html,
                    redact
                            ? ReportPage.renderRedacted(findings, sources, gdb)
                            : ReportPage.render(findings, sources, gdb));
            Terminal.say("wrote " + html);
        }
        return 0;
    }

    private int writePending() throws InterruptedException {
        if (pid != 0 || at != null || html != null || sourceDirectory != null) {
            throw new ForensicsException(
                    "--pid, --at, --html and --source-dir are for one incident, not for --pending");
        }
        List<String> options = new ArrayList<>(List.of("--time-limit=" + timeLimit.toMillis() + "ms"));
        debugDirectories.forEach(directory -> options.add("--debug-dir=" + directory));
        if (redact) {
            options.add("--redact");
        }
        ReportKind kind = redact ? ReportKind.REDACTED : ReportKind.FULL;
        PendingReports.Request request =
                new PendingReports.Request(kind, options, timeLimit, pending.recipients(), pending.retries);
        PendingReports reports = new PendingReports(S3Url.parse(incident.name()), incident.identity.keys(), request);
        PendingReports.Outcome outcome = reports.run();
        json.print(outcome, () -> Terminal.print(outcome.describe()));
        if (reports.hasFailedLocally()) {
            return CliMain.FAILED;
        }
        return outcome.failed().isEmpty() ? 0 : 1;
    }
}

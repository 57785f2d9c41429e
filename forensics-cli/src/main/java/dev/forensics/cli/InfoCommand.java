package dev.forensics.cli;

import dev.forensics.cli.output.IncidentSummary;
import dev.forensics.cli.output.StretchTables;
import dev.forensics.cli.output.Table;
import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.linux.Units;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.ContainerIdentity;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "info", header = "Show an incident's trigger, times, processes, checkpoints, stretches and gaps.")
final class InfoCommand implements Runnable {
    private static final int MOST_CHECKPOINTS = 30;

    @Mixin
    JsonOption json;

    @Mixin
    IncidentArgument incident;

    @Override
    public void run() {
        try (IncidentFile file = incident.open()) {
            IncidentSummary summary = IncidentSummary.of(file);
            json.print(summary, () -> print(summary));
        }
    }

    private static void print(IncidentSummary summary) {
        IncidentSummary.Machine host = summary.host();
        Table facts = new Table().row("Service", summary.service());
        ContainerIdentity container = summary.container();
        if (container != null) {
            facts.row("Container", container.path() + ", under " + container.runtime())
                    .row("Image", container.image() + " " + container.digest());
        }
        facts.row(
                        "Trigger",
                        summary.trigger()
                                + (summary.pid() == null
                                        ? ""
                                        : ": process " + summary.pid() + " " + describeCause(summary)))
                .row(
                        "Window",
                        Words.seconds(summary.recordedSeconds())
                                + (summary.fromStart() ? " from the start, " : " from mid-run, ") + summary.startTime()
                                + " to " + summary.endTime())
                .row("Recorded", new StretchTables(summary).shares())
                .row("Host", host.name() + ", Linux " + host.kernel() + ", " + host.cpuVendor())
                .row("CPU features", Words.joined(summary.cpuFeatures()));
        if (!summary.missingCpuFeatures().isEmpty()) {
            facts.row("Missing here", Words.joined(summary.missingCpuFeatures()));
        }
        facts.row("File", Units.formatBytes(summary.bytes()) + ", format " + summary.formatVersion());
        if (summary.gaps().isEmpty()) {
            facts.row("Gaps", "none");
        }
        summary.warnings().forEach(warning -> facts.row("Warning", warning));
        facts.print();
        printProcesses(summary.processes());
        printCheckpoints(summary.checkpoints(), summary.observedSeconds() > 0);
        new StretchTables(summary).print();
        if (!summary.gaps().isEmpty()) {
            printGaps(summary.gaps());
        }
    }

    private static void printProcesses(List<IncidentSummary.RecordedProcess> processes) {
        Table table = new Table().row().row("PID", "PARENT", "END", "COMMAND");
        processes.forEach(process -> table.row(
                process.pid(),
                process.parentPid(),
                process.end().describe(),
                Words.joined(process.command().stream().map(Words::quoted).toList())));
        table.print();
    }

    /** Each exact stretch begins with one, so a mixed window may have hundreds. */
    private static void printCheckpoints(List<IncidentSummary.Checkpoint> checkpoints, boolean hasObserved) {
        int hidden = hasObserved ? Math.max(0, checkpoints.size() - MOST_CHECKPOINTS) : 0;
        Table table =
                new Table().row().row("CHECKPOINT", "AT", "REASON", "PAUSE", "PID:EVENT", hasObserved ? "MODE" : "");
        checkpoints
                .subList(hidden, checkpoints.size())
                .forEach(checkpoint -> table.row(
                        checkpoint.number(),
                        Words.seconds(checkpoint.atSeconds()),
                        checkpoint.reason(),
                        Words.seconds(checkpoint.pauseSeconds()),
                        Words.joined(checkpoint.processes().stream()
                                .map(at -> at.pid() + (checkpoint.observed() ? "" : ":" + at.events()))
                                .toList()),
                        hasObserved ? mode(checkpoint) : ""));
        table.print();
        if (hidden > 0) {
            Terminal.print(
                    "These are the last of " + Words.count(checkpoints.size(), "checkpoint") + "; --json lists all.");
        }
    }

    private static String mode(IncidentSummary.Checkpoint checkpoint) {
        Double blur = checkpoint.blurSeconds();
        Integer missing = checkpoint.missingThreads();
        return (checkpoint.observed() ? "observed" : "exact")
                + (blur == null ? "" : ", memory blurred by " + Words.seconds(blur))
                + (missing == null ? "" : ", lacks " + missing + (missing == 1 ? " thread" : " threads"));
    }

    private static void printGaps(List<IncidentSummary.Gap> gaps) {
        Table table = new Table().row().row("GAP AT", "LENGTH", "CAUSE", "PIDS");
        gaps.forEach(gap -> table.row(
                Words.seconds(gap.atSeconds()),
                gap.seconds() == null ? "to the end" : Words.seconds(gap.seconds()),
                gap.cause(),
                Words.joined(gap.pids())));
        table.print();
    }

    private static String describeCause(IncidentSummary summary) {
        IncidentSummary.Match match = summary.output();
        return match == null
                ? summary.end().describe()
                : "wrote a match of '" + match.pattern() + "' at " + Words.seconds(match.atSeconds()) + ": "
                        + match.line();
    }
}

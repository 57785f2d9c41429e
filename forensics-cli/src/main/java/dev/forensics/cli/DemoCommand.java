package dev.forensics.cli;

import dev.forensics.cli.demo.Demo;
import dev.forensics.cli.demo.DemoStory;
import dev.forensics.cli.demo.Installation;
import dev.forensics.cli.files.OutputFile;
import dev.forensics.cli.files.Scratch;
import dev.forensics.cli.output.ReplaySummary;
import dev.forensics.cli.output.Table;
import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.cli.report.GdbCommand;
import dev.forensics.cli.report.ReportText;
import dev.forensics.cli.report.Reports;
import dev.forensics.cli.report.Sources;
import dev.forensics.replay.ReplayOptions;
import dev.forensics.replay.ReplayResult;
import dev.forensics.replay.Replayer;
import dev.forensics.report.Report;
import dev.forensics.trace.incident.IncidentFile;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "demo",
        header = "Record a small server until a bug crashes it, then replay and explain the crash.",
        description = "Starts a private daemon, a server on loopback and some load, and ends them all again.")
final class DemoCommand implements Callable<Integer> {
    private static final String NAME = "forensics-demo.incident";
    private static final int SHOWN_FRAMES = 2;

    /** The report takes a few seconds, but the demo must find its culprit on a busy machine too. */
    private static final Duration TIME_LIMIT = Duration.ofMinutes(10);

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Where to keep the incident. Default: " + NAME + ", in this directory if it is writable.")
    @Nullable
    Path output;

    @Option(
            names = "--language",
            paramLabel = "NAME",
            description = "c, for a race between threads (the default), or python, for an exception.")
    String language = "c";

    @Override
    public Integer call() throws IOException, InterruptedException {
        Path file = output == null ? defaultOutput() : output;
        OutputFile.requireWritable(file);
        Installation installation = Installation.current();
        new Demo(installation, DemoStory.of(language, installation)).recordCrash(file);

        Terminal.print("");
        Terminal.print("Replaying. The server's own code runs again, with no clients and no network:");
        ReplayResult result;
        try (IncidentFile incident = IncidentFile.open(file);
                OutputStream out = Terminal.forReplayed(Terminal.STDOUT)) {
            result = Replayer.replay(incident, new ReplayOptions(0, 0, out, out, Terminal::warn));
        }
        result.divergences().forEach(divergence -> Terminal.say("divergence in " + divergence.describe()));
        Terminal.print("");
        Terminal.print("Result: " + ReplaySummary.of(result).describe());
        Terminal.print("");
        Terminal.print("The report goes backwards from the crash to its cause:");
        Report report = Reports.investigate(file, 0, List.of(), TIME_LIMIT).report();
        ReportText text = new ReportText(
                report, new Sources(installation.demoSources()), new GdbCommand(file.toString(), report.pid()));
        text.printCause();
        if (report.failure() != null) {
            text.printFailure(SHOWN_FRAMES);
            text.printRequest();
        }
        suggest(installation, Words.quoted(file.toString()), report.failure() != null);
        return result.isFaithful() ? 0 : 1;
    }

    private static Path defaultOutput() {
        return Files.isWritable(Path.of("."))
                ? Path.of(NAME)
                : Scratch.create("demo").path().resolve(NAME);
    }

    private static void suggest(Installation installation, String file, boolean hasExceptions) throws IOException {
        String forensics = installation.commandAsTyped();
        Terminal.print("");
        Terminal.print("Try next:");
        Table table =
                new Table().row("", "See the whole report", forensics + " report " + file + " --html report.html");
        if (hasExceptions) {
            table.row("", "List caught exceptions too", forensics + " exceptions " + file);
        }
        table.row(
                        "",
                        "Debug it, also backwards",
                        forensics + " replay " + file + " --gdb" + installation.gdbArguments())
                .row("", "List its system calls", forensics + " events " + file)
                .row("", "See what the file holds", forensics + " info " + file)
                .row("", "Record your own program", forensics + " record -o my.incident -- CMD")
                .print();
    }
}

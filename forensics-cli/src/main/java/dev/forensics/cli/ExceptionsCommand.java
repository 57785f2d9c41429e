package dev.forensics.cli;

import dev.forensics.cli.files.Scratch;
import dev.forensics.cli.output.JsonOutput;
import dev.forensics.cli.output.Progress;
import dev.forensics.cli.output.Table;
import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.linux.ForensicsException;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.report.ExceptionList;
import dev.forensics.report.unwind.ProgramText;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.report.unwind.Symbolizer;
import dev.forensics.trace.incident.IncidentFile;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "exceptions",
        header = "List every exception or panic that was thrown, caught ones too.",
        description =
                "Replays the incident, and groups the throws by type and place. 'forensics report --at' explains one.")
final class ExceptionsCommand implements Runnable {
    private static final int LONGEST_MESSAGE = 80;

    @Option(names = "--pid", paramLabel = "PID", description = "Only those of this process. May be repeated.")
    Set<Integer> pids = new HashSet<>();

    @Option(
            names = "--since",
            paramLabel = "TIME",
            description = "Only from this time in the window on, such as 12.5s.")
    Duration since = Duration.ZERO;

    @Option(names = "--until", paramLabel = "TIME", description = "Only up to this time in the window.")
    Duration until = Duration.ofNanos(Long.MAX_VALUE);

    @Option(names = "--each", description = "Print each throw in order, and no groups.")
    boolean printsEach;

    @Option(names = "--json", description = "Print one JSON object a line.")
    boolean printsJson;

    @Option(names = "--debug-dir", paramLabel = "DIR", description = "Look here for debug files, under .build-id.")
    List<Path> debugDirectories = new ArrayList<>();

    @Mixin
    IncidentArgument incident;

    @Override
    public void run() {
        if (since.compareTo(until) > 0) {
            throw new ForensicsException("--since is after --until");
        }
        Set<String> warnings = new LinkedHashSet<>();
        try (IncidentFile file = incident.open();
                Scratch scratch = Scratch.untilExit("exceptions");
                Symbolizer symbols = new Symbolizer(file, scratch.path(), debugDirectories)) {
            ExceptionList list = new ExceptionList(
                    IncidentStreams.of(file),
                    new ExceptionList.Query(pids, since.toNanos(), until.toNanos()),
                    symbols,
                    warnings::add);
            if (printsEach) {
                list.walk(this::print);
            } else {
                print(groupsOf(list));
            }
        }
        warnings.forEach(Terminal::warn);
    }

    private static List<ExceptionList.Group> groupsOf(ExceptionList list) {
        try (Progress progress = new Progress(true)) {
            progress.show("replaying");
            return list.groups();
        }
    }

    private boolean print(ExceptionList.Entry entry) {
        if (printsJson) {
            JsonOutput.print(entry);
        } else {
            Terminal.print(String.format(
                    Locale.ROOT,
                    "%10.6f  %d/%d  %-9s %s%s  %s",
                    entry.timeNs() / 1e9,
                    entry.pid(),
                    entry.tid(),
                    entry.at(),
                    entry.type(),
                    entry.message().isEmpty() ? "" : ": " + ProgramText.cut(entry.message(), LONGEST_MESSAGE),
                    placeOf(entry.place(), entry.caller())));
        }
        return !Terminal.readerHasLeft();
    }

    private void print(List<ExceptionList.Group> groups) {
        if (printsJson) {
            groups.forEach(JsonOutput::print);
        } else if (groups.isEmpty()) {
            Terminal.say("nothing was thrown");
        } else {
            printTable(
                    "Thrown by the program",
                    groups.stream().filter(group -> !group.inLibrary()).toList());
            printTable(
                    "Thrown in libraries and the runtime",
                    groups.stream().filter(ExceptionList.Group::inLibrary).toList());
            Terminal.print("To explain one: forensics report " + Words.quoted(incident.name())
                    + incident.identity.asArguments() + " --pid PID --at AT");
        }
    }

    private static void printTable(String title, List<ExceptionList.Group> groups) {
        if (!groups.isEmpty()) {
            Terminal.print(title);
            Table table = new Table().row("COUNT", "TYPE", "PLACE", "PID", "LAST", "AT", "MESSAGE");
            groups.forEach(group -> table.row(
                    group.count(),
                    group.type(),
                    placeOf(group.place(), group.caller()),
                    group.last().pid(),
                    String.format(Locale.ROOT, "%.3fs", group.last().timeNs() / 1e9),
                    group.last().at(),
                    ProgramText.cut(group.last().message(), LONGEST_MESSAGE)));
            table.print();
            Terminal.print("");
        }
    }

    private static String placeOf(@Nullable StackFrame place, @Nullable StackFrame caller) {
        return (place == null ? "??" : place.describe()) + (caller == null ? "" : " from " + caller.describe());
    }
}

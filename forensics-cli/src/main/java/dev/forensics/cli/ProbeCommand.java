package dev.forensics.cli;

import dev.forensics.cli.files.Scratch;
import dev.forensics.cli.output.JsonOutput;
import dev.forensics.cli.output.LineBuffer;
import dev.forensics.cli.output.Progress;
import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.linux.ForensicsException;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.replay.stream.StretchTimes;
import dev.forensics.report.probe.ProbeHit;
import dev.forensics.report.probe.ProbePlace;
import dev.forensics.report.probe.ProbeRun;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "probe",
        header = "Print each time that a function or a line was reached, with values.",
        description =
                "Replays the incident as if the program had had a log line there. It works for C, C++, Rust, Go and"
                        + " Python, in exact stretches. Exits 1 if the replay diverged.")
final class ProbeCommand implements Callable<Integer> {
    @Option(names = "--at", paramLabel = "PLACE", required = true, description = "A function, FILE:LINE or an address.")
    String place = "";

    @Option(
            names = {"-p", "--print"},
            paramLabel = "EXPR",
            description =
                    "Such as user.name, items[0] or len(queue). May be repeated. The default is a function's arguments.")
    List<String> expressions = new ArrayList<>();

    @Option(names = "--pid", paramLabel = "PID", description = "Only this process.")
    int pid;

    @Option(names = "--debug-dir", paramLabel = "DIR", description = "Look here for debug files, under .build-id.")
    List<Path> debugDirectories = new ArrayList<>();

    @Mixin
    JsonOption json;

    @Mixin
    IncidentArgument incident;

    @Override
    public Integer call() {
        ProbePlace parsed = ProbePlace.parse(place);
        debugDirectories.stream().filter(path -> !Files.isDirectory(path)).forEach(path -> {
            throw new ForensicsException(path + " is not a directory");
        });
        ProbeRun.Result result;
        try (IncidentFile file = incident.open();
                Scratch scratch = Scratch.untilExit("probe");
                Progress progress = new Progress(!Terminal.isTerminal(Terminal.STDOUT));
                LineBuffer out = new LineBuffer()) {
            IncidentStreams recording = IncidentStreams.of(file);
            requireExactStretch(recording.manifest());
            progress.show("replaying");
            result = ProbeRun.run(
                    recording,
                    new ProbeRun.Options(parsed, expressions, pid, scratch.path(), debugDirectories),
                    new ProbeRun.Output(
                            json.isSet() ? JsonOutput::text : ProbeCommand::line, out::print, Terminal::readerHasLeft));
        }
        result.warnings().forEach(Terminal::warn);
        result.divergences()
                .forEach(failure -> Terminal.say(
                        "hits between two checkpoints are left out, because of a divergence in " + failure.describe()));
        if (!result.hasFoundPlace() && result.divergences().isEmpty()) {
            throw new ForensicsException(
                    "found no " + place + " in the machine code, or in Python code that ran. Check the name;"
                            + " a file without debug information may need --debug-dir or DEBUGINFOD_URLS.");
        } else if (result.hits() == 0) {
            Terminal.say("no hits");
        }
        return result.divergences().isEmpty() ? 0 : 1;
    }

    private void requireExactStretch(Manifest manifest) {
        if (pid != 0) {
            manifest.chosenProcess(pid);
        }
        List<Manifest.Stretch> own = manifest.stretches().stream()
                .filter(stretch -> pid == 0 || stretch.pids().contains(pid))
                .toList();
        List<Manifest.Stretch> observed =
                own.stream().filter(stretch -> !stretch.isExact()).toList();
        if (!own.isEmpty() && observed.size() == own.size()) {
            throw new ForensicsException(
                    (pid == 0 ? "the window" : "process " + pid)
                            + " was only observed, and so cannot be probed. Use 'forensics report' or 'forensics events', or record with mode: exact.");
        } else if (!observed.isEmpty()) {
            Terminal.warn("hits are missing for " + Words.seconds(Words.toSeconds(StretchTimes.coveredNs(observed)))
                    + " in observed stretches, which cannot be probed");
        }
        manifest.gaps().stream()
                .filter(gap -> pid == 0 || gap.pids().contains(pid))
                .forEach(gap -> Terminal.warn(
                        "hits of process " + Words.joined(gap.pids()) + " are missing in a gap (" + gap.cause() + ")"));
    }

    private static String line(ProbeHit hit) {
        StringBuilder text = new StringBuilder(hit.location());
        hit.values()
                .forEach((expression, value) ->
                        text.append("  ").append(expression).append('=').append(value));
        return DecodedEvent.line(hit.timeNs(), hit.pid(), hit.tid(), "#" + hit.event(), text.toString());
    }
}

package dev.forensics.cli;

import dev.forensics.cli.output.JsonOutput;
import dev.forensics.cli.output.LineBuffer;
import dev.forensics.cli.output.Progress;
import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.debug.events.EventQuery;
import dev.forensics.debug.events.EventWalk;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.Units;
import dev.forensics.linux.abi.Signals;
import dev.forensics.replay.engine.Divergence;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.syscall.SyscallTable;
import dev.forensics.x86.code.OutsideInstruction;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "events",
        header = "List an incident's system calls and signals, decoded.",
        description = "Exact events are replayed, and observed ones are marked and have no number."
                + " Times count from the start of the window."
                + " Each filter takes a list, separated by commas. Exits 1 if the replay diverged.")
final class EventsCommand implements Callable<Integer> {
    private static final int MOST_BYTES = 1 << 20;

    @Option(names = "--pid", paramLabel = "PID", split = ",", description = "Only these processes.")
    Set<Integer> pids = new HashSet<>();

    @Option(
            names = {"--tid", "--thread"},
            paramLabel = "TID",
            split = ",",
            description = "Only these threads.")
    Set<Integer> tids = new HashSet<>();

    @Option(
            names = "--call",
            paramLabel = "NAME",
            split = ",",
            description = "Only these calls or signals, such as read,SIGSEGV.")
    Set<String> names = new HashSet<>();

    @Option(names = "--fd", paramLabel = "FD", split = ",", description = "Only calls on these descriptors.")
    Set<Integer> descriptors = new HashSet<>();

    @Option(
            names = "--since",
            paramLabel = "TIME",
            description = "From this time on, such as 12.5s; -2s counts from the end.")
    @Nullable
    String since;

    @Option(names = "--until", paramLabel = "TIME", description = "Up to this time.")
    @Nullable
    String until;

    @Option(names = "--failed", description = "Only calls that failed.")
    boolean failed;

    @Option(names = "--clocks", description = "Also show clock reads, and instructions such as RDTSC and CPUID.")
    boolean clocks;

    @Option(
            names = {"-s", "--bytes"},
            paramLabel = "N",
            description = "Show this much of each buffer (default 64).")
    int bytes = 64;

    @Mixin
    JsonOption json;

    @Mixin
    IncidentArgument incident;

    @Override
    public Integer call() {
        if (bytes < 0 || bytes > MOST_BYTES) {
            throw new ForensicsException("--bytes must be from 0 to " + MOST_BYTES);
        }
        names.forEach(EventsCommand::requireKnown);
        try (IncidentFile file = incident.open();
                Progress progress = new Progress(!Terminal.isTerminal(Terminal.STDOUT));
                LineBuffer out = new LineBuffer()) {
            IncidentStreams recording = IncidentStreams.of(file);
            pids.forEach(recording.manifest()::chosenProcess);
            long sinceNs = since == null ? 0 : timeNs(since, recording);
            long untilNs = until == null ? Long.MAX_VALUE : timeNs(until, recording);
            if (sinceNs > untilNs) {
                throw new ForensicsException("--since is later than --until, which leaves no events; swap them");
            }
            recording
                    .manifest()
                    .gaps()
                    .forEach(gap -> Terminal.warn("events of process " + Words.joined(gap.pids())
                            + " are missing in a gap (" + gap.cause() + ")"));
            long lost = recording.manifest().stretches().stream()
                    .mapToLong(Manifest.Stretch::lostEvents)
                    .sum();
            if (lost > 0) {
                Terminal.warn("the window lacks " + Words.count(lost, "observed event")
                        + " that the recorder had no time to take");
            }
            progress.show("replaying");
            List<Divergence> divergences = EventWalk.walk(
                    recording,
                    new EventQuery(
                            recording.manifest(),
                            pids,
                            tids,
                            names,
                            descriptors,
                            sinceNs,
                            untilNs,
                            failed,
                            clocks,
                            Terminal::readerHasLeft),
                    bytes,
                    event -> out.print(json.isSet() ? JsonOutput.text(event) : event.line()));
            divergences.forEach(
                    divergence -> Terminal.say("events are missing after a divergence in " + divergence.describe()));
            return divergences.isEmpty() ? 0 : 1;
        }
    }

    private static long timeNs(String text, IncidentStreams recording) {
        return text.startsWith("-")
                ? recording.durationNs()
                        - Units.parseDuration(text.substring(1)).toNanos()
                : Units.parseDuration(text).toNanos();
    }

    private static void requireKnown(String name) {
        boolean isKnown =
                SyscallTable.all().stream().anyMatch(call -> call.name().equals(name))
                        || IntStream.rangeClosed(1, Signals.SIGRTMAX)
                                .anyMatch(signal -> Signals.name(signal).equals(name))
                        || Arrays.stream(OutsideInstruction.values())
                                .anyMatch(kind -> kind.label().equals(name));
        if (!isKnown) {
            throw new ForensicsException(
                    "there is no call or signal named " + name + "; use the kernel's names, such as openat or SIGTERM");
        }
    }
}

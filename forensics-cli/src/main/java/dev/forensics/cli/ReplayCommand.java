package dev.forensics.cli;

import dev.forensics.cli.debug.DebugOptions;
import dev.forensics.cli.debug.Debugging;
import dev.forensics.cli.output.ReplaySummary;
import dev.forensics.cli.output.Terminal;
import dev.forensics.linux.ForensicsException;
import dev.forensics.replay.ReplayOptions;
import dev.forensics.replay.ReplayResult;
import dev.forensics.replay.Replayer;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "replay",
        header = "Re-execute an incident, and check it against the recording.",
        description = "What the program wrote to stdout and stderr is written again, except under --json."
                + " Observed stretches are passed over."
                + " Exits 0 if the replay was faithful, 1 if it diverged, and 2 if it could not run or nothing was exact."
                + " With --gdb it exits as gdb did.")
final class ReplayCommand implements Callable<Integer> {
    private static final int DIVERGED = 1;

    @Option(names = "--pid", paramLabel = "PID", description = "Replay this process only.")
    @Nullable
    Integer pid;

    @Option(
            names = "--from",
            paramLabel = "CHECKPOINT",
            description = "Start at this checkpoint, as 'info' numbers them.")
    @Nullable
    Integer from;

    @Option(names = "--salvage", description = "Replay what comes before the damage in a truncated or damaged file.")
    boolean salvage;

    @Mixin
    DebugOptions debug;

    @Mixin
    JsonOption json;

    @Mixin
    IncidentArgument incident;

    @Parameters(index = "1..*", paramLabel = "GDB-ARGS", description = "For gdb, after --.")
    List<String> gdbArguments = new ArrayList<>();

    @Override
    public Integer call() throws IOException {
        debug.requireConsistent(gdbArguments);
        if (debug.isDebugging() && (from != null || json.isSet())) {
            throw new ForensicsException("--from and --json are not for a debugger; choose where it starts with --at");
        }
        try (IncidentFile file = salvage ? incident.salvage() : incident.open()) {
            file.damage().forEach(Terminal::warn);
            requireChoicesExist(file);
            return debug.isDebugging() ? Debugging.run(file, pid == null ? 0 : pid, debug, gdbArguments) : replay(file);
        }
    }

    private void requireChoicesExist(IncidentFile file) {
        Manifest manifest = Manifest.decode(file.manifest());
        if (pid != null) {
            manifest.processWithPid(pid);
        }
        if (from != null && (from < 1 || from > manifest.checkpoints().size())) {
            throw new ForensicsException("there is no checkpoint " + from + ": the incident has "
                    + manifest.checkpoints().size() + ", counted from 1; 'forensics info' lists them");
        }
    }

    private int replay(IncidentFile file) throws IOException {
        ReplayResult result;
        try (OutputStream out = outputTo(Terminal.STDOUT);
                OutputStream err = outputTo(Terminal.STDERR)) {
            result = Replayer.replay(
                    file, new ReplayOptions(pid == null ? 0 : pid, from == null ? 0 : from, out, err, Terminal::warn));
        }
        result.divergences().forEach(divergence -> Terminal.say("divergence in " + divergence.describe()));
        ReplaySummary summary = ReplaySummary.of(result);
        json.print(summary, () -> Terminal.say(summary.describe()));
        return result.isFaithful() ? 0 : DIVERGED;
    }

    private OutputStream outputTo(int descriptor) {
        return json.isSet() ? OutputStream.nullOutputStream() : Terminal.forReplayed(descriptor);
    }
}

package dev.forensics.cli;

import dev.forensics.cli.files.OutputFile;
import dev.forensics.cli.output.Progress;
import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.Units;
import dev.forensics.replay.trim.IncidentTrimmer;
import dev.forensics.store.age.Recipients;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.incident.IncidentTarget;
import dev.forensics.trace.manifest.Manifest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "trim",
        header = "Write a smaller incident with only the last seconds, or one process.",
        description = "It cuts at a checkpoint, and keeps together the processes that share memory."
                + " The result still holds their memory, secrets included.")
final class TrimCommand implements Runnable {
    @Option(
            names = {"-o", "--output"},
            required = true,
            paramLabel = "FILE",
            description = "The incident to write.")
    Path output = Path.of("");

    @Option(
            names = "--last",
            paramLabel = "DURATION",
            description = "Keep at least this long before the crash, or else before the end.")
    @Nullable
    Duration last;

    @Option(names = "--pid", paramLabel = "PID", description = "Keep this process, and those that its replay needs.")
    @Nullable
    Integer pid;

    @Option(names = "--force", description = "Replace FILE if it exists.")
    boolean force;

    @Option(
            names = "--encrypt-to",
            paramLabel = "KEY",
            converter = Converters.PublicKey.class,
            description = "Encrypt it to this public key, besides the identity that opened INCIDENT. May be repeated.")
    List<String> keys = new ArrayList<>();

    @Mixin
    JsonOption json;

    @Mixin
    IncidentArgument incident;

    record Extent(long bytes, double recordedSeconds, int processes, int checkpoints) {
        static Extent of(long bytes, Manifest manifest) {
            return new Extent(
                    bytes,
                    Words.toSeconds(manifest.endNs() - manifest.startNs()),
                    manifest.processes().size(),
                    manifest.checkpoints().size());
        }

        String describe() {
            return Units.formatBytes(bytes) + ", " + Words.seconds(recordedSeconds) + ", "
                    + Words.count(processes, "process") + ", " + Words.count(checkpoints, "checkpoint");
        }
    }

    record Trimmed(String path, Extent before, Extent after, List<Integer> sharingPids, List<Integer> ancestorPids) {}

    @Override
    public void run() {
        if (last == null && pid == null) {
            throw new ForensicsException("say what to keep: --last DURATION, --pid PID, or both");
        } else if (pid != null && pid <= 0) {
            throw new ForensicsException(pid + " is not a process id; 'forensics info' lists them");
        }
        OutputFile.requireOtherThan(output, incident.source());
        OutputFile.requireWritable(output);
        if (!force) {
            OutputFile.requireAbsent(output);
        }
        try (IncidentFile file = incident.open()) {
            IncidentTrimmer.Result result =
                    force ? trim(file, output) : OutputFile.writeNew(output, partial -> trim(file, partial));
            Trimmed trimmed = new Trimmed(
                    output.toAbsolutePath().toString(),
                    Extent.of(file.size(), Manifest.decode(file.manifest())),
                    Extent.of(output.toFile().length(), result.manifest()),
                    result.sharers(),
                    result.ancestors());
            json.print(trimmed, () -> print(trimmed, result));
        }
    }

    private IncidentTrimmer.Result trim(IncidentFile file, Path target) {
        try (Progress progress = new Progress(true)) {
            progress.show("trimming");
            return IncidentTrimmer.trim(
                    file,
                    last,
                    pid == null ? 0 : pid,
                    readers().isEmpty()
                            ? IncidentTarget.plain(target)
                            : new IncidentTarget(target, readers()::encrypting));
        }
    }

    /** What was encrypted stays so. */
    private Recipients readers() {
        return incident.reader().and(new Recipients(keys));
    }

    private void print(Trimmed trimmed, IncidentTrimmer.Result result) {
        Terminal.print("Wrote " + output + ": " + trimmed.after.describe() + ".");
        if (!readers().isEmpty()) {
            Terminal.print("It is encrypted to " + Words.joined(readers().keys()) + ".");
        }
        Terminal.print("The input has " + trimmed.before.describe() + ".");
        Duration kept = Duration.ofNanos(result.endNs() - result.manifest().startNs());
        if (last != null && kept.compareTo(last) > 0) {
            Terminal.print("It keeps the last " + Units.formatDuration(kept) + " and not " + Units.formatDuration(last)
                    + ", since it can only be cut at a checkpoint.");
        }
        if (!trimmed.sharingPids.isEmpty()) {
            Terminal.print(
                    "Also kept, for sharing memory with " + pid + ": " + Words.joined(trimmed.sharingPids) + ".");
        }
        if (!trimmed.ancestorPids.isEmpty()) {
            Terminal.print("Also kept around the fork through which replay reaches " + pid + ": "
                    + Words.joined(trimmed.ancestorPids) + ".");
        }
    }
}

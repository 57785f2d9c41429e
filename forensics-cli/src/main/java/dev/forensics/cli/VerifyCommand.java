package dev.forensics.cli;

import dev.forensics.cli.output.JsonOutput;
import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.Units;
import dev.forensics.replay.Replayer;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "verify",
        header = "Check an incident file, and run nothing in it.",
        description =
                "Checks every checksum, and decodes every event and checkpoint. Exits 0 if the file is intact, else 2.")
final class VerifyCommand implements Callable<Integer> {
    @Mixin
    JsonOption json;

    @Mixin
    IncidentArgument incident;

    record Intact(String verdict, int formatVersion, long bytes, int chunks, int checkpoints, int mappedFiles) {}

    record Damaged(String verdict, @Nullable String problem) {}

    @Override
    public Integer call() {
        Path path = incident.path();
        Intact result;
        try {
            result = check(path);
        } catch (ForensicsException e) {
            if (json.isSet()) {
                JsonOutput.print(new Damaged(Files.isReadable(path) ? "damaged" : "unreadable", e.getMessage()));
            }
            throw e;
        }
        json.print(
                result,
                () -> Terminal.print(incident.name() + " is intact: " + Units.formatBytes(result.bytes) + ", "
                        + Words.count(result.chunks, "chunk") + ", " + Words.count(result.checkpoints, "checkpoint")
                        + ", "
                        + Words.count(result.mappedFiles, "mapped file")));
        return 0;
    }

    private static Intact check(Path path) {
        try (IncidentFile file = IncidentFile.open(path)) {
            file.verify();
            Replayer.check(file);
            int checkpoints = Manifest.decode(file.manifest()).checkpoints().size();
            return new Intact(
                    "intact",
                    file.formatVersion(),
                    file.size(),
                    file.chunks().size(),
                    checkpoints,
                    file.fileIds().size());
        }
    }
}

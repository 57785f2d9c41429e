package dev.forensics.cli;

import dev.forensics.cli.output.JsonOutput;
import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.Units;
import dev.forensics.replay.Replayer;
import dev.forensics.store.age.AgeException;
import dev.forensics.store.s3.StoreException;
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
        Path path;
        try {
            path = incident.path();
        } catch (AgeException | StoreException e) {
            throw refusal(e, e instanceof AgeException age && age.isDamage());
        }
        Intact result;
        try {
            result = check();
        } catch (ForensicsException e) {
            throw refusal(e, Files.isReadable(path));
        }
        json.print(
                result,
                () -> Terminal.print(incident.name() + " is intact: " + Units.formatBytes(result.bytes) + ", "
                        + Words.count(result.chunks, "chunk") + ", " + Words.count(result.checkpoints, "checkpoint")
                        + ", "
                        + Words.count(result.mappedFiles, "mapped file")));
        return 0;
    }

    private ForensicsException refusal(ForensicsException problem, boolean isDamage) {
        if (json.isSet()) {
            JsonOutput.print(new Damaged(isDamage ? "damaged" : "unreadable", problem.getMessage()));
        }
        return problem;
    }

    private Intact check() {
        try (IncidentFile file = incident.open()) {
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

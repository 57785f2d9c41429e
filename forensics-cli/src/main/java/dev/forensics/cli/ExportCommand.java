package dev.forensics.cli;

import dev.forensics.cli.client.DaemonClient;
import dev.forensics.cli.files.OutputFile;
import dev.forensics.cli.output.Terminal;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "export",
        header = "Copy a stored incident to a file of your own.",
        description = "The copy holds the service's memory, secrets included. The daemon logs each export.")
final class ExportCommand implements Runnable {
    @Parameters(paramLabel = "ID", description = "An id from 'list', or 'latest'.")
    String id = "";

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Default: ID.incident, in this directory.")
    @Nullable
    Path output;

    @Mixin
    JsonOption json;

    @Mixin
    SocketOption socket;

    record Exported(String id, String path, long bytes) {}

    @Override
    public void run() {
        DaemonClient daemon = socket.daemon();
        String resolved = daemon.incident(id).id();
        Path file = output == null ? Path.of(resolved + ".incident") : output;
        OutputFile.requireWritable(file);
        daemon.export(resolved, file);
        json.print(
                new Exported(
                        resolved,
                        file.toAbsolutePath().toString(),
                        file.toFile().length()),
                () -> Terminal.print(file.toString()));
    }
}

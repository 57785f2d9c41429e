package dev.forensics.cli;

import dev.forensics.cli.client.DaemonClient;
import dev.forensics.cli.files.OutputFile;
import dev.forensics.cli.fleet.Buckets;
import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.linux.ForensicsException;
import dev.forensics.store.age.AgeHeader;
import dev.forensics.store.age.Identities;
import dev.forensics.store.s3.S3Url;
import dev.forensics.trace.status.StoredIncident;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.file.Path;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "export",
        header = "Copy a stored incident to a file of your own.",
        description = "The copy holds the service's memory, secrets included. The daemon logs each export."
                + " An encrypted incident stays so, unless --identity is given.")
final class ExportCommand implements Runnable {
    @Parameters(paramLabel = "ID", description = "An id from 'list', 'latest', or an s3:// URL.")
    String id = "";

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Default: ID.incident or ID.incident.age, in this directory.")
    @Nullable
    Path output;

    @Mixin
    IdentityOption identity;

    @Mixin
    JsonOption json;

    @Mixin
    SocketOption socket;

    record Exported(String id, String path, long bytes) {}

    @Override
    public void run() {
        if (S3Url.isOne(id)) {
            S3Url url = S3Url.parse(id);
            Buckets.requireKey(url);
            export(url.fileName(), () -> Buckets.read(url));
        } else {
            DaemonClient daemon = socket.daemon();
            StoredIncident stored = daemon.incident(id);
            export(String.valueOf(Path.of(stored.path()).getFileName()), () -> daemon.content(stored.id()));
        }
    }

    private void export(String fileName, Supplier<InputStream> content) {
        String resolved = fileName.replaceFirst("\\.incident(\\.age)?$", "");
        Path file = output != null ? output : Path.of(identity.isSet() ? resolved + ".incident" : fileName);
        OutputFile.requireWritable(file);
        try (InputStream in = new BufferedInputStream(content.get())) {
            if (identity.isSet() && AgeHeader.begins(in)) {
                Identities.Opened encrypted = identity.keys().open(in, id);
                OutputFile.write(file, channel -> encrypted.copyTo(Channels.newOutputStream(channel)));
            } else {
                OutputFile.write(file, in);
            }
        } catch (IOException e) {
            throw new ForensicsException("cannot read " + id + ": " + Words.reason(e), e);
        }
        json.print(
                new Exported(
                        resolved,
                        file.toAbsolutePath().toString(),
                        file.toFile().length()),
                () -> Terminal.print(file.toString()));
    }
}

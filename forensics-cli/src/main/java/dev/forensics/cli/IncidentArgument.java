package dev.forensics.cli;

import dev.forensics.cli.client.DaemonClient;
import dev.forensics.cli.files.Scratch;
import dev.forensics.cli.fleet.Buckets;
import dev.forensics.cli.fleet.IncidentCopy;
import dev.forensics.cli.output.Progress;
import dev.forensics.cli.output.Words;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.store.age.AgeHeader;
import dev.forensics.store.age.Recipients;
import dev.forensics.store.s3.S3Url;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.status.StoredIncident;
import java.io.BufferedInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/**
 * The INCIDENT of a command: an object in a store, a file, or else an id or {@code latest}, which the daemon resolves.
 * Any of them may be encrypted.
 */
public final class IncidentArgument {
    private static final Logger LOG = Log.of(IncidentArgument.class);
    private static final Pattern ID = Pattern.compile("\\w[\\w.:@~+-]*");

    @Parameters(
            index = "0",
            paramLabel = "INCIDENT",
            description = "A path, an s3:// URL, an id from 'list', or 'latest'.")
    String name = "";

    @Mixin
    IdentityOption identity;

    @Mixin
    SocketOption socket;

    private @Nullable Path source;
    private @Nullable IncidentCopy copy;

    /** As the user wrote it. */
    public String name() {
        return name;
    }

    /** The file as it is stored, which may be encrypted. No output may replace it. */
    public Path source() {
        if (source == null) {
            boolean isId = ID.matcher(name).matches()
                    && !name.endsWith(".incident")
                    && !name.endsWith(AgeHeader.SUFFIX)
                    && !Files.exists(Path.of(name));
            source = isId ? fromDaemon() : Path.of(name);
        }
        return source;
    }

    /** A file in the clear, which lasts until this JVM ends. */
    public Path path() {
        return path(false);
    }

    private Path path(boolean salvages) {
        if (copy == null) {
            InputStream content = S3Url.isOne(name) ? Buckets.read(S3Url.parse(name)) : ifEncrypted(source());
            if (content == null) {
                return source();
            }
            try (Progress progress = new Progress(true)) {
                progress.show("reading the incident");
                copy = IncidentCopy.of(content, name, identity::keys, salvages);
            }
        }
        return copy.path();
    }

    private static @Nullable InputStream ifEncrypted(Path file) {
        // Opening the incident will say what is wrong with any other.
        if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
            return null;
        }
        try {
            InputStream content = new BufferedInputStream(new FileInputStream(file.toFile()));
            if (AgeHeader.begins(content)) {
                return content;
            }
            content.close();
            return null;
        } catch (IOException e) {
            throw new ForensicsException("cannot read " + file + ": " + Words.reason(e), e);
        }
    }

    public IncidentFile open() {
        Path path = path();
        return IncidentFile.open(path, copy == null ? path.toString() : name);
    }

    public IncidentFile salvage() {
        Path path = path(true);
        return IncidentFile.salvage(path, copy == null ? path.toString() : name);
    }

    /** After opening: the public key of the identity that it took, or none. */
    Recipients reader() {
        return copy == null ? Recipients.NONE : copy.reader();
    }

    private Path fromDaemon() {
        DaemonClient daemon = socket.daemon();
        StoredIncident stored;
        try {
            stored = daemon.incident(name);
        } catch (ForensicsException e) {
            throw new ForensicsException("there is no file named " + name + ", and " + e.getMessage(), e);
        }
        LOG.debug("{} is the stored incident {}", name, stored.path());
        if (Files.isReadable(Path.of(stored.path()))) {
            return Path.of(stored.path());
        }
        Path exported = Scratch.untilExit("export").path().resolve("copy.incident");
        daemon.export(stored.id(), exported);
        return exported;
    }
}

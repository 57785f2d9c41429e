package dev.forensics.cli;

import dev.forensics.cli.client.DaemonClient;
import dev.forensics.cli.files.Scratch;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.status.StoredIncident;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** The INCIDENT of a command: a file, or else an id or {@code latest}, which the daemon resolves. */
public final class IncidentArgument {
    private static final Logger LOG = Log.of(IncidentArgument.class);
    private static final Pattern ID = Pattern.compile("\\w[\\w.:@+-]*");

    @Parameters(index = "0", paramLabel = "INCIDENT", description = "A path, an id from 'list', or 'latest'.")
    String name = "";

    @Mixin
    SocketOption socket;

    private @Nullable Path path;

    /** As the user wrote it. */
    public String name() {
        return name;
    }

    /** A readable file, which lasts at least until this JVM ends. */
    public Path path() {
        if (path == null) {
            boolean isId = ID.matcher(name).matches() && !name.endsWith(".incident") && !Files.exists(Path.of(name));
            path = isId ? fromDaemon() : Path.of(name);
        }
        return path;
    }

    public IncidentFile open() {
        return IncidentFile.open(path());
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
        Path copy = Scratch.untilExit("export").path().resolve("copy.incident");
        daemon.export(stored.id(), copy);
        return copy;
    }
}

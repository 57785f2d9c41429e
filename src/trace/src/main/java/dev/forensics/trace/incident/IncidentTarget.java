package dev.forensics.trace.incident;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;

/** Where an incident is written, and what its bytes pass through before they reach the disk. */
public record IncidentTarget(Path path, Filter filter) {
    public interface Filter {
        /** The result is closed after the last byte of a whole incident. */
        OutputStream before(OutputStream file) throws IOException;
    }

    public static IncidentTarget plain(Path path) {
        return new IncidentTarget(path, file -> file);
    }
}

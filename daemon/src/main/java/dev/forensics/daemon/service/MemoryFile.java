package dev.forensics.daemon.service;

import dev.forensics.daemon.config.Config;
import dev.forensics.daemon.host.DataDirectory;
import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.host.Json;
import dev.forensics.daemon.host.Log;
import dev.forensics.linux.ForensicsException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Keeps what is {@link Remembered} of a service on disk. A full disk costs one warning. */
final class MemoryFile {
    private static final String SUFFIX = ".json";

    private final Path file;
    private @Nullable Remembered written;
    private boolean isFailing;

    MemoryFile(DataDirectory data, String service) {
        this.file = data.services().resolve(service + SUFFIX);
    }

    static List<String> services(DataDirectory data) {
        return DataDirectory.names(data.services(), SUFFIX).stream()
                .filter(Config::isServiceName)
                .toList();
    }

    Optional<Remembered> read() {
        return Json.read(file, Remembered.class);
    }

    void write(Remembered now) {
        if (now.equals(written)) {
            return;
        }
        try {
            Json.write(file, now, false);
            written = now;
            isFailing = false;
        } catch (ForensicsException e) {
            if (!isFailing) {
                Log.warning("a restarted daemon may not find its service: " + Failures.reason(e));
            }
            isFailing = true;
        }
    }

    void delete() {
        DataDirectory.delete(file);
    }
}

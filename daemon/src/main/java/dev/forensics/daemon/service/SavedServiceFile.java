package dev.forensics.daemon.service;

import dev.forensics.daemon.config.Config;
import dev.forensics.daemon.container.ContainerNames;
import dev.forensics.daemon.host.DaemonJson;
import dev.forensics.daemon.host.DataDirectory;
import dev.forensics.daemon.host.Failures;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/** Keeps what is {@link SavedService} of a service on disk. A full disk costs one warning. */
final class SavedServiceFile {
    private static final Logger LOG = Log.of(SavedServiceFile.class);
    private static final String SUFFIX = ".json";

    private final Path file;
    private @Nullable SavedService written;
    private boolean isFailing;

    SavedServiceFile(DataDirectory data, String service) {
        this.file = data.services().resolve(service + SUFFIX);
    }

    static List<String> services(DataDirectory data) {
        return DataDirectory.names(data.services(), SUFFIX).stream()
                .filter(name -> Config.isServiceName(name) || ContainerNames.isOne(name))
                .toList();
    }

    Optional<SavedService> read() {
        return DaemonJson.read(file, SavedService.class);
    }

    void write(SavedService now) {
        if (now.equals(written)) {
            return;
        }
        try {
            DaemonJson.write(file, now, false);
            written = now;
            isFailing = false;
        } catch (ForensicsException e) {
            if (!isFailing) {
                LOG.warn("a restarted daemon may not find its service: {}", Failures.reason(e));
            }
            isFailing = true;
        }
    }

    void delete() {
        DataDirectory.delete(file);
    }
}

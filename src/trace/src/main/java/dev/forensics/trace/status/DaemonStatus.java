package dev.forensics.trace.status;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The answer to {@code GET /status}, which {@code forensics status} prints. */
public record DaemonStatus(
        String version,
        int pid,
        String dataDir,
        @Nullable String listen,
        long diskBytes,
        @Nullable UploadStatus upload,
        List<ServiceStatus> services) {
    public Optional<ServiceStatus> service(String name) {
        return services.stream().filter(service -> service.name().equals(name)).findFirst();
    }
}

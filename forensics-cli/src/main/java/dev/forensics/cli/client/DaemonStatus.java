package dev.forensics.cli.client;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

public record DaemonStatus(
        String version,
        int pid,
        String dataDir,
        @Nullable String listen,
        long diskBytes,
        List<ServiceStatus> services) {
    public Optional<ServiceStatus> service(String name) {
        return services.stream().filter(service -> service.name().equals(name)).findFirst();
    }
}

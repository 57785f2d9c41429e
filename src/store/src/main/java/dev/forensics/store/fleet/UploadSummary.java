package dev.forensics.store.fleet;

import dev.forensics.trace.status.StoredIncident;
import org.jspecify.annotations.Nullable;

/**
 * What lies in the clear beside an incident. Nothing here may come from a program's memory, arguments or output.
 *
 * @param version the build id of the executable, if it has one
 */
public record UploadSummary(
        String id,
        String service,
        String host,
        @Nullable String version,
        String time,
        String trigger,
        @Nullable String signal,
        @Nullable Integer exitCode,
        int pid,
        long bytes,
        double seconds,
        String signature,
        boolean encrypted) {

    public static UploadSummary of(StoredIncident incident, String host, @Nullable String version) {
        return new UploadSummary(
                incident.id(),
                incident.service(),
                host,
                version,
                incident.time(),
                incident.trigger(),
                incident.signal(),
                incident.exitCode(),
                incident.pid(),
                incident.bytes(),
                incident.seconds(),
                incident.signature(),
                incident.path().endsWith(IncidentKey.ENCRYPTED_INCIDENT));
    }
}

package dev.forensics.trace.status;

import dev.forensics.trace.manifest.ContainerIdentity;
import dev.forensics.trace.manifest.Manifest.Trigger;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An incident in the daemon's store, as the data directory and the control API have it. The commands print it without
 * {@code owner} and {@code followUp}.
 *
 * @param time when it happened, in ISO 8601
 * @param trigger signal, exit, snapshot or lost
 * @param failure the exception or panic that the process printed last, such as {@code KeyError: 'plan'}
 * @param seconds the length of the recording
 * @param repeats how many later crashes with this signature were not stored
 * @param owner the uid that may reach it, besides root and the daemon's user
 * @param followUp whether its service had crashed shortly before
 */
public record StoredIncident(
        String id,
        String service,
        @Nullable ContainerIdentity container,
        String path,
        String time,
        String trigger,
        @Nullable String signal,
        @Nullable Integer exitCode,
        @Nullable String failure,
        int pid,
        long bytes,
        double seconds,
        boolean pinned,
        String signature,
        int repeats,
        int owner,
        boolean followUp) {

    /** The answer to {@code GET /incidents}. */
    public record Listing(List<StoredIncident> incidents) {}

    /** Such as SIGSEGV, exit 3 or snapshot. */
    public String cause() {
        if (signal != null && !signal.isEmpty()) {
            return signal;
        }
        return trigger.equals("exit") ? "exit " + exitCode : trigger;
    }

    public Instant instant() {
        return Instant.parse(time);
    }

    public boolean wasAskedFor() {
        return trigger.equals(Trigger.SNAPSHOT.kind());
    }

    /** Two users may have used one name in turn. */
    public String source() {
        return source(service, owner);
    }

    public static String source(String service, int owner) {
        return owner + "/" + service;
    }

    public StoredIncident with(Path file, boolean isPinned, int newRepeats) {
        return new StoredIncident(
                id,
                service,
                container,
                file.toString(),
                time,
                trigger,
                signal,
                exitCode,
                failure,
                pid,
                bytes,
                seconds,
                isPinned,
                signature,
                newRepeats,
                owner,
                followUp);
    }
}

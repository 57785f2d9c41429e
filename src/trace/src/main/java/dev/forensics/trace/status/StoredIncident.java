package dev.forensics.trace.status;

import dev.forensics.trace.manifest.ContainerIdentity;
import dev.forensics.trace.manifest.Manifest.Trigger;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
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
 * @param upload pending or done. Null if it was sealed without {@code upload}.
 * @param url where it has been uploaded to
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
        @Nullable String upload,
        @Nullable String url,
        int owner,
        boolean followUp) {
    private static final String PENDING = "pending";
    private static final String DONE = "done";
    private static final DateTimeFormatter ID_TIME =
            DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss").withZone(ZoneOffset.UTC);
    private static final Pattern ID = Pattern.compile("(.+)-([0-9]{8}-[0-9]{6})(-[0-9]+)?");

    /** The answer to {@code GET /incidents}. */
    public record Listing(List<StoredIncident> incidents) {}

    /** A later incident of the same second gets a dash and a number after this. */
    public static String idOf(String service, Instant time) {
        return service + "-" + ID_TIME.format(time);
    }

    public static String serviceInId(String id) {
        return ID.matcher(id).replaceFirst("$1");
    }

    public static Optional<Instant> timeInId(String id) {
        Matcher parts = ID.matcher(id);
        try {
            return parts.matches() ? Optional.of(ID_TIME.parse(parts.group(2), Instant::from)) : Optional.empty();
        } catch (DateTimeParseException e) {
            return Optional.empty();
        }
    }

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

    /** Two users may have used one name in turn. Pods of one kind in a namespace are one source, whatever their names. */
    public String source() {
        return source(service, owner, container);
    }

    public static String source(String service, int owner, @Nullable ContainerIdentity container) {
        return container != null && container.isInPod()
                ? owner + "/" + ContainerIdentity.kindOf(service) + ":" + container.namespace()
                : owner + "/" + service;
    }

    public boolean awaitsUpload() {
        return PENDING.equals(upload);
    }

    public boolean wasUploaded() {
        return DONE.equals(upload);
    }

    public StoredIncident awaitingUpload() {
        return copy(path, pinned, repeats, PENDING, null);
    }

    public StoredIncident uploadedTo(String object) {
        return copy(path, pinned, repeats, DONE, object);
    }

    public StoredIncident with(Path file, boolean isPinned, int newRepeats) {
        return copy(file.toString(), isPinned, newRepeats, upload, url);
    }

    private StoredIncident copy(
            String file, boolean isPinned, int newRepeats, @Nullable String newUpload, @Nullable String newUrl) {
        return new StoredIncident(
                id,
                service,
                container,
                file,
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
                newUpload,
                newUrl,
                owner,
                followUp);
    }
}

package dev.forensics.daemon.incident;

import dev.forensics.daemon.host.DaemonJson;
import dev.forensics.daemon.host.DataDirectory;
import dev.forensics.daemon.host.Failures;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.store.fleet.IncidentKey;
import dev.forensics.trace.status.StoredIncident;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;

/** The uploads that have yet to succeed, in the order of trying. Each is a file, so the next daemon goes on with it. */
final class UploadQueue {
    private static final Logger LOG = Log.of(UploadQueue.class);
    private static final String SUFFIX = ".json";

    private final Path folder;
    private final Map<String, PendingUpload> pending = new LinkedHashMap<>();

    /** Its lock is held while a file changes, so that a status need not wait for the disk. */
    private final Map<String, PendingUpload> unwritten = new HashMap<>();

    UploadQueue(Path folder) {
        this.folder = folder;
    }

    /** Either an incident's facts or its file here are enough to keep it waiting. */
    void load(IncidentCatalog catalog) {
        Set<String> saved = new HashSet<>(DataDirectory.names(folder, SUFFIX));
        for (StoredIncident incident : catalog.all()) {
            boolean isSaved = saved.remove(incident.id());
            if (incident.wasUploaded()) {
                remove(incident.id());
            } else if (isSaved || incident.awaitsUpload()) {
                keep(read(incident.id())
                        .orElseGet(() ->
                                PendingUpload.of(incident, ProcFiles.kernelSetting("hostname"), IncidentKey.UNKNOWN)));
                catalog.note(incident.awaitingUpload());
            }
        }
        // These were deleted. The store may still hold parts of them.
        saved.forEach(id -> read(id).ifPresentOrElse(this::keep, () -> remove(id)));
    }

    private Optional<PendingUpload> read(String id) {
        return DaemonJson.read(fileOf(id), PendingUpload.class)
                .filter(upload ->
                        upload.summary() != null && id.equals(upload.summary().id()));
    }

    private Path fileOf(String id) {
        return folder.resolve(id + SUFFIX);
    }

    private synchronized void keep(PendingUpload upload) {
        pending.put(upload.summary().id(), upload);
    }

    /** A full disk does not stop an upload, which is what would free it. */
    void save(PendingUpload upload) {
        keep(upload);
        write(upload);
    }

    private void write(PendingUpload upload) {
        String id = upload.summary().id();
        synchronized (unwritten) {
            try {
                DaemonJson.write(fileOf(id), upload, true);
                unwritten.remove(id);
            } catch (ForensicsException e) {
                LOG.debug("a restart would lose an upload's progress: {}", Failures.reason(e));
                unwritten.put(id, upload);
            }
        }
    }

    void writeUnwritten() {
        synchronized (unwritten) {
            List.copyOf(unwritten.values()).forEach(this::write);
        }
    }

    synchronized List<PendingUpload> all() {
        return List.copyOf(pending.values());
    }

    synchronized Optional<PendingUpload> first() {
        return pending.values().stream().findFirst();
    }

    synchronized boolean has(String id) {
        return pending.containsKey(id);
    }

    /** So that one which keeps failing holds up no other. */
    synchronized void postpone(String id) {
        Optional.ofNullable(pending.remove(id)).ifPresent(this::keep);
    }

    /** While an incident's facts still say that it is pending, the file keeps the next daemon from sending a copy. */
    synchronized void removeButKeepFile(String id) {
        pending.remove(id);
    }

    void remove(String id) {
        removeButKeepFile(id);
        synchronized (unwritten) {
            unwritten.remove(id);
            DataDirectory.delete(fileOf(id));
        }
    }
}

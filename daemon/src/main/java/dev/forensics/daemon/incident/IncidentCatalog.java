package dev.forensics.daemon.incident;

import dev.forensics.daemon.host.DaemonJson;
import dev.forensics.daemon.host.DataDirectory;
import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.host.Posix;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.store.fleet.IncidentKey;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.status.StoredIncident;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.slf4j.Logger;

/** The stored incidents and the facts about them. The files are the truth: one that is deleted by hand is forgotten. */
final class IncidentCatalog {
    private static final Logger LOG = Log.of(IncidentCatalog.class);
    private static final String FACTS = ".json";

    private final DataDirectory data;
    private final Map<String, StoredIncident> incidents = new ConcurrentHashMap<>();
    private final Set<String> unwritten = ConcurrentHashMap.newKeySet();

    IncidentCatalog(DataDirectory data) {
        this.data = data;
    }

    void load() {
        // The encrypted come last, so that a copy which somebody has decrypted beside one does not take its place.
        load(false);
        load(true);
        DataDirectory.names(data.catalog(), FACTS).stream()
                .filter(id -> !incidents.containsKey(id))
                .forEach(id -> DataDirectory.delete(factsOf(id)));
    }

    private void load(boolean isEncrypted) {
        for (String id : DataDirectory.names(data.incidents(), suffix(isEncrypted))) {
            Path file = fileOf(id, isEncrypted);
            DaemonJson.read(factsOf(id), StoredIncident.class, "failure", "upload", "url", "container")
                    .filter(known -> id.equals(known.id()))
                    .map(known -> known.with(file, known.pinned(), known.repeats()))
                    .or(() -> isEncrypted ? Optional.of(IncidentFacts.guess(id, file)) : describeAgain(id, file))
                    .ifPresent(incident -> incidents.put(id, incident));
        }
    }

    private static Optional<StoredIncident> describeAgain(String id, Path path) {
        try (IncidentFile file = IncidentFile.open(path)) {
            return Optional.of(
                    IncidentFacts.describe(id, path, file.size(), Manifest.decode(file.manifest()), Posix.UID, false));
        } catch (ForensicsException e) {
            LOG.warn("ignoring {}: {}", path, Failures.reason(e));
            return Optional.empty();
        }
    }

    private static String suffix(boolean isEncrypted) {
        return isEncrypted ? IncidentKey.ENCRYPTED_INCIDENT : IncidentKey.INCIDENT;
    }

    Path fileOf(String id, boolean isEncrypted) {
        return data.incidents().resolve(id + suffix(isEncrypted));
    }

    static Path fileOf(StoredIncident incident) {
        return Path.of(incident.path());
    }

    private Path factsOf(String id) {
        return data.catalog().resolve(id + FACTS);
    }

    /** Oldest first. */
    List<StoredIncident> all() {
        return incidents.values().stream()
                .filter(incident -> Files.exists(fileOf(incident)))
                .sorted(Comparator.comparing(StoredIncident::instant).thenComparing(StoredIncident::id))
                .toList();
    }

    Optional<StoredIncident> find(String id) {
        return Optional.ofNullable(incidents.get(id)).filter(incident -> Files.exists(fileOf(incident)));
    }

    void forgetMissing() {
        incidents.values().stream()
                .filter(incident -> !Files.exists(fileOf(incident)))
                .forEach(this::remove);
    }

    /** {@code isReserved} tells the ids of deleted incidents that something still refers to. */
    String newId(String service, Instant time, Predicate<String> isReserved) {
        String stem = StoredIncident.idOf(service, time);
        String id = stem;
        for (int number = 2; isTaken(id) || isReserved.test(id); number++) {
            id = stem + "-" + number;
        }
        return id;
    }

    private boolean isTaken(String id) {
        return incidents.containsKey(id) || Files.exists(fileOf(id, false)) || Files.exists(fileOf(id, true));
    }

    /** The file is already synced. Its facts go first, so that it never appears without its owner. */
    void add(StoredIncident incident, Path sealed) {
        note(incident);
        try {
            Files.move(sealed, fileOf(incident), StandardCopyOption.ATOMIC_MOVE);
            DataDirectory.sync(data.catalog());
            DataDirectory.sync(data.incidents());
        } catch (IOException e) {
            throw Failures.cannot("store " + incident.path(), e);
        }
    }

    /** Like {@link #update}, but the facts hold for this daemon even if they cannot be written. */
    void note(StoredIncident incident) {
        try {
            update(incident);
        } catch (ForensicsException e) {
            LOG.warn("{}", Failures.reason(e));
            incidents.put(incident.id(), incident);
            unwritten.add(incident.id());
        }
    }

    boolean isWritten(String id) {
        return !unwritten.contains(id);
    }

    /** Tries again what {@link #note} could not write, and returns what is written now. */
    List<StoredIncident> writeUnwritten() {
        List<StoredIncident> written = new ArrayList<>();
        for (String id : List.copyOf(unwritten)) {
            try {
                find(id).map(this::update).ifPresent(written::add);
            } catch (ForensicsException e) {
                LOG.debug("{}", Failures.reason(e));
            }
        }
        return written;
    }

    StoredIncident update(StoredIncident incident) {
        DaemonJson.write(factsOf(incident.id()), incident, true);
        unwritten.remove(incident.id());
        incidents.put(incident.id(), incident);
        return incident;
    }

    void remove(StoredIncident incident) {
        DataDirectory.delete(fileOf(incident));
        DataDirectory.delete(factsOf(incident.id()));
        incidents.remove(incident.id());
        unwritten.remove(incident.id());
    }
}

package dev.forensics.daemon.incident;

import dev.forensics.daemon.host.DaemonJson;
import dev.forensics.daemon.host.DataDirectory;
import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.host.Posix;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.status.StoredIncident;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;

/** The stored incidents and the facts about them. The files are the truth: one that is deleted by hand is forgotten. */
final class IncidentCatalog {
    private static final Logger LOG = Log.of(IncidentCatalog.class);
    private static final String INCIDENT = ".incident";
    private static final String FACTS = ".json";
    private static final DateTimeFormatter ID_TIME =
            DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss").withZone(ZoneOffset.UTC);

    private final DataDirectory data;
    private final Map<String, StoredIncident> incidents = new ConcurrentHashMap<>();

    IncidentCatalog(DataDirectory data) {
        this.data = data;
    }

    void load() {
        for (String id : DataDirectory.names(data.incidents(), INCIDENT)) {
            DaemonJson.read(factsOf(id), StoredIncident.class, "failure", "container")
                    .filter(known -> id.equals(known.id()))
                    .map(known -> known.with(fileOf(id), known.pinned(), known.repeats()))
                    .or(() -> describeAgain(id))
                    .ifPresent(incident -> incidents.put(id, incident));
        }
        DataDirectory.names(data.catalog(), FACTS).stream()
                .filter(id -> !incidents.containsKey(id))
                .forEach(id -> DataDirectory.delete(factsOf(id)));
    }

    private Optional<StoredIncident> describeAgain(String id) {
        try (IncidentFile file = IncidentFile.open(fileOf(id))) {
            return Optional.of(IncidentFacts.describe(
                    id, fileOf(id), file.size(), Manifest.decode(file.manifest()), Posix.UID, false));
        } catch (ForensicsException e) {
            LOG.warn("ignoring {}: {}", fileOf(id), Failures.reason(e));
            return Optional.empty();
        }
    }

    Path fileOf(String id) {
        return data.incidents().resolve(id + INCIDENT);
    }

    private Path factsOf(String id) {
        return data.catalog().resolve(id + FACTS);
    }

    /** Oldest first. */
    List<StoredIncident> all() {
        return incidents.values().stream()
                .filter(incident -> Files.exists(fileOf(incident.id())))
                .sorted(Comparator.comparing(StoredIncident::instant).thenComparing(StoredIncident::id))
                .toList();
    }

    Optional<StoredIncident> find(String id) {
        return Optional.ofNullable(incidents.get(id)).filter(incident -> Files.exists(fileOf(id)));
    }

    void forgetMissing() {
        incidents.values().stream()
                .filter(incident -> !Files.exists(fileOf(incident.id())))
                .forEach(this::remove);
    }

    String newId(String service, Instant time) {
        String stem = service + "-" + ID_TIME.format(time);
        String id = stem;
        for (int number = 2; incidents.containsKey(id) || Files.exists(fileOf(id)); number++) {
            id = stem + "-" + number;
        }
        return id;
    }

    /** The file is already synced. Its facts go first, so that it never appears without its owner. */
    void add(StoredIncident incident, Path sealed) {
        try {
            update(incident);
        } catch (ForensicsException e) {
            LOG.warn("{}", Failures.reason(e));
            incidents.put(incident.id(), incident);
        }
        try {
            Files.move(sealed, fileOf(incident.id()), StandardCopyOption.ATOMIC_MOVE);
            DataDirectory.sync(data.catalog());
            DataDirectory.sync(data.incidents());
        } catch (IOException e) {
            throw Failures.cannot("store " + incident.path(), e);
        }
    }

    StoredIncident update(StoredIncident incident) {
        DaemonJson.write(factsOf(incident.id()), incident, true);
        incidents.put(incident.id(), incident);
        return incident;
    }

    void remove(StoredIncident incident) {
        DataDirectory.delete(fileOf(incident.id()));
        DataDirectory.delete(factsOf(incident.id()));
        incidents.remove(incident.id());
    }
}

package dev.forensics.store.fleet;

import dev.forensics.store.age.AgeHeader;
import dev.forensics.store.s3.Bucket;
import dev.forensics.store.s3.Bucket.Entry;
import dev.forensics.store.s3.S3Url;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** An incident in a bucket, and the objects beside it, as of one listing. */
public record RemoteIncident(Entry object, List<Entry> beside) {
    private static final Pattern BESIDE =
            Pattern.compile("summary\\.json|(report|redacted)\\.(json(\\.age)?|attempt-[0-9])");

    /** The two reports that an incident can have. */
    public enum ReportKind {
        FULL("report"),
        REDACTED("redacted");

        private final String word;

        ReportKind(String word) {
            this.word = word;
        }
    }

    public static boolean isIncident(String key) {
        return key.endsWith(IncidentKey.INCIDENT) || key.endsWith(IncidentKey.ENCRYPTED_INCIDENT);
    }

    /** Those below a prefix, or the one that the URL names. */
    public static List<RemoteIncident> under(Bucket bucket, S3Url url) {
        return isIncident(url.key()) ? find(bucket, url.key()).stream().toList() : among(bucket.list(url.folder()));
    }

    public static Optional<RemoteIncident> find(Bucket bucket, String key) {
        return isIncident(key)
                ? among(bucket.list(stemOf(key))).stream()
                        .filter(incident -> incident.key().equals(key))
                        .findFirst()
                : Optional.empty();
    }

    public static List<RemoteIncident> among(List<Entry> objects) {
        NavigableMap<String, Entry> byKey = new TreeMap<>();
        objects.forEach(object -> byKey.put(object.key(), object));
        List<RemoteIncident> incidents = new ArrayList<>();
        for (Entry object : byKey.values()) {
            if (isIncident(object.key())) {
                String stem = stemOf(object.key());
                incidents.add(new RemoteIncident(
                        object,
                        byKey.subMap(stem, stem + Character.MAX_VALUE).values().stream()
                                .filter(other -> BESIDE.matcher(other.key().substring(stem.length()))
                                        .matches())
                                .toList()));
            }
        }
        return incidents;
    }

    /** Up to and with the dot before {@code incident}. */
    private static String stemOf(String key) {
        return key.substring(0, key.lastIndexOf(IncidentKey.INCIDENT) + 1);
    }

    public static String summaryKey(String incidentKey) {
        return stemOf(incidentKey) + "summary.json";
    }

    public String key() {
        return object.key();
    }

    public String reportKey(ReportKind kind, boolean isEncrypted) {
        return stemOf(key()) + kind.word + ".json" + (isEncrypted ? AgeHeader.SUFFIX : "");
    }

    public Optional<Entry> report(ReportKind kind) {
        return besideAt(reportKey(kind, false)).or(() -> besideAt(reportKey(kind, true)));
    }

    String attemptKey(ReportKind kind, int number) {
        return stemOf(key()) + kind.word + ".attempt-" + number;
    }

    Optional<Entry> besideAt(String key) {
        return beside.stream().filter(other -> other.key().equals(key)).findFirst();
    }
}

package dev.forensics.store.fleet;

import dev.forensics.store.age.AgeHeader;
import dev.forensics.trace.manifest.ContainerIdentity;
import dev.forensics.trace.status.StoredIncident;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What an uploaded incident's key says: {@code PREFIX/SERVICE/CAUSE-SIGNATURE/VERSION/HOST_TAG/ID.incident[.age]}. The
 * tag keeps two hosts of one name from replacing each other's incidents.
 */
public record IncidentKey(String service, String cause, String signature, String version, String host, Instant time) {
    public static final String INCIDENT = ".incident";
    public static final String ENCRYPTED_INCIDENT = INCIDENT + AgeHeader.SUFFIX;
    public static final String UNKNOWN = "unknown";

    private static final int VERSION_CHARACTERS = 12;
    private static final Pattern KEY = Pattern.compile("(?:.*/)?(?<service>[^/]+)/(?<cause>[^/]+)-(?<signature>\\w+)"
            + "/(?<version>[^/]+)/(?<host>[^/]+)_[0-9a-f]+/(?<id>[^/]+)\\.incident(?:\\.age)?");

    /** The key below the prefix. {@code tag} is hexadecimal. */
    public static String of(StoredIncident incident, UploadSummary summary, String tag) {
        String version = Objects.requireNonNullElse(summary.version(), UNKNOWN);
        return String.join(
                "/",
                plain(ContainerIdentity.kindOf(incident.service())),
                plain(incident.cause()) + "-" + incident.signature(),
                plain(version.substring(0, Math.min(version.length(), VERSION_CHARACTERS))),
                plain(summary.host()) + "_" + tag,
                incident.id() + (summary.encrypted() ? ENCRYPTED_INCIDENT : INCIDENT));
    }

    /** What needs no escaping in a key, a URL or a shell. */
    private static String plain(String text) {
        return text.isEmpty() ? UNKNOWN : text.replaceAll("[^\\w.~-]|^[.~]", "-");
    }

    /** Empty for an incident that something else has put there. */
    public static Optional<IncidentKey> parse(String key) {
        Matcher parts = KEY.matcher(key);
        return parts.matches()
                ? StoredIncident.timeInId(parts.group("id"))
                        .map(time -> new IncidentKey(
                                parts.group("service"),
                                parts.group("cause").replace("exit-", "exit "),
                                parts.group("signature"),
                                parts.group("version"),
                                parts.group("host"),
                                time))
                : Optional.empty();
    }
}

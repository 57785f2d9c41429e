package dev.forensics.store.fleet;

import dev.forensics.store.fleet.RemoteIncident.ReportKind;
import dev.forensics.store.s3.S3Url;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A bucket's incidents, as {@code forensics list} prints them. The names of the fields are released. */
public final class FleetListing {
    public record Item(
            String url,
            String service,
            String signature,
            String cause,
            String time,
            String host,
            String version,
            long bytes,
            @Nullable String report) {}

    /** Hosts and versions are in the order of their last incidents, the newest first. */
    public record SignatureGroup(
            String signature,
            String service,
            String cause,
            int count,
            String firstSeen,
            String lastSeen,
            List<String> hosts,
            List<String> versions,
            String latest) {}

    private FleetListing() {}

    /** The newest first. One that no daemon uploaded has only its object's time. */
    public static List<Item> items(S3Url bucket, List<RemoteIncident> incidents) {
        return incidents.stream()
                .map(incident -> itemOf(bucket, incident))
                .sorted(Comparator.comparing(Item::time)
                        .thenComparing(Item::url)
                        .reversed())
                .toList();
    }

    private static Item itemOf(S3Url bucket, RemoteIncident incident) {
        String unknown = IncidentKey.UNKNOWN;
        IncidentKey key = IncidentKey.parse(incident.key())
                .orElseGet(() -> new IncidentKey(
                        unknown,
                        unknown,
                        unknown,
                        unknown,
                        unknown,
                        incident.object().modified()));
        return new Item(
                bucket.withKey(incident.key()).toString(),
                key.service(),
                key.signature(),
                key.cause(),
                key.time().truncatedTo(ChronoUnit.SECONDS).toString(),
                key.host(),
                key.version(),
                incident.object().bytes(),
                incident.report(ReportKind.FULL)
                        .or(() -> incident.report(ReportKind.REDACTED))
                        .map(report -> bucket.withKey(report.key()).toString())
                        .orElse(null));
    }

    /** Takes the newest first, and gives the most frequent first. */
    public static List<SignatureGroup> groups(List<Item> items) {
        return items.stream()
                .collect(Collectors.groupingBy(
                        item -> List.of(item.service(), item.signature()), LinkedHashMap::new, Collectors.toList()))
                .values()
                .stream()
                .map(FleetListing::groupOf)
                .sorted(Comparator.comparingInt(SignatureGroup::count).reversed())
                .toList();
    }

    private static SignatureGroup groupOf(List<Item> items) {
        Item latest = items.get(0);
        return new SignatureGroup(
                latest.signature(),
                latest.service(),
                latest.cause(),
                items.size(),
                items.get(items.size() - 1).time(),
                latest.time(),
                distinct(items, Item::host),
                distinct(items, Item::version),
                latest.url());
    }

    private static List<String> distinct(List<Item> items, Function<Item, String> field) {
        return items.stream().map(field).distinct().toList();
    }
}

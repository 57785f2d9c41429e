package dev.forensics.store.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.store.fleet.FleetListing.SignatureGroup;
import dev.forensics.store.fleet.RemoteIncident.ReportKind;
import dev.forensics.store.fleet.ReportClaim.State;
import dev.forensics.store.s3.Bucket.Entry;
import dev.forensics.store.s3.S3Url;
import dev.forensics.trace.status.StoredIncident;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FleetLayoutTest {
    private static final Instant NOW = Instant.parse("2027-03-01T12:00:00Z");
    private static final Duration LEASE = Duration.ofMinutes(30);

    private static String key(String id, String signature, String host, String version) {
        StoredIncident incident = new StoredIncident(
                id,
                "a.b-1@prod.cart-0.app",
                null,
                id + ".incident.age",
                "",
                "exit",
                null,
                3,
                null,
                1,
                1,
                1,
                false,
                signature,
                0,
                null,
                null,
                0,
                false);
        return "any/prefix/" + IncidentKey.of(incident, UploadSummary.of(incident, host, version), "00ff00");
    }

    @Test
    void keysAloneGiveTheGroups() {
        String latest = key("a.b-1-20270102-000000-2", "aa", "web_2/x", null);
        List<Entry> objects = Stream.of(
                        key("a.b-1-20270101-000000", "aa", "web-1", "0123456789abcdef"),
                        latest,
                        RemoteIncident.summaryKey(latest),
                        key("a.b-1-20270103-000000", "bb", "web-1", "0123456789abcdef"),
                        "any/by-hand.incident",
                        "any/notes.txt")
                .map(key -> new Entry(key, 1, NOW))
                .toList();

        List<SignatureGroup> groups =
                FleetListing.groups(FleetListing.items(S3Url.parse("s3://bucket/any"), RemoteIncident.among(objects)));

        assertThat(groups).extracting(SignatureGroup::signature).containsExactly("aa", "unknown", "bb");
        assertThat(groups.get(0))
                .isEqualTo(new SignatureGroup(
                        "aa",
                        "a.b-1",
                        "exit 3",
                        2,
                        "2027-01-01T00:00:00Z",
                        "2027-01-02T00:00:00Z",
                        List.of("web_2-x", "web-1"),
                        List.of("unknown", "0123456789ab"),
                        "s3://bucket/" + latest));
    }

    private static State stateBeside(Entry... beside) {
        List<Entry> objects = new ArrayList<>(List.of(beside));
        objects.add(new Entry("p/a.incident", 1, NOW));
        return ReportClaim.stateOf(RemoteIncident.among(objects).get(0), ReportKind.FULL, LEASE, NOW);
    }

    private static Entry attempt(int number, boolean hasFailed, Duration age) {
        return new Entry("p/a.report.attempt-" + number, hasFailed ? 7 : 0, NOW.minus(age));
    }

    @Test
    void anAttemptHoldsUntilItFailsOrItsLeaseEnds() {
        assertThat(stateBeside()).isEqualTo(State.FREE);
        assertThat(stateBeside(attempt(1, false, LEASE.minusSeconds(1)))).isEqualTo(State.BUSY);
        assertThat(stateBeside(attempt(1, false, LEASE))).isEqualTo(State.FREE);
        assertThat(stateBeside(attempt(2, true, Duration.ZERO))).isEqualTo(State.FREE);
        assertThat(stateBeside(attempt(3, false, Duration.ZERO))).isEqualTo(State.BUSY);
        assertThat(stateBeside(attempt(3, false, LEASE))).isEqualTo(State.GIVEN_UP);
        assertThat(stateBeside(attempt(3, true, Duration.ZERO))).isEqualTo(State.GIVEN_UP);
    }

    @Test
    void onlyItsOwnReportOfThatKindCounts() {
        assertThat(stateBeside(new Entry("p/a.report.json.age", 1, NOW), attempt(1, false, Duration.ZERO)))
                .isEqualTo(State.DONE);
        assertThat(stateBeside(new Entry("p/a.redacted.json", 1, NOW), new Entry("p/a.b.report.json", 1, NOW)))
                .isEqualTo(State.FREE);
    }
}

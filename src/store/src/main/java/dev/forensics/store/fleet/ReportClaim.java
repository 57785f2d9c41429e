package dev.forensics.store.fleet;

import dev.forensics.linux.log.Log;
import dev.forensics.store.fleet.RemoteIncident.ReportKind;
import dev.forensics.store.s3.Bucket;
import dev.forensics.store.s3.Bucket.Entry;
import dev.forensics.store.s3.StoreException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.slf4j.Logger;

/**
 * The right to write one report, among workers that share nothing but the bucket. An attempt is a numbered object that
 * only one of them can create. It is empty while the work goes on, and has content once that has failed. So an
 * incident that kills its worker uses up its attempts too.
 */
public final class ReportClaim {
    public static final int MOST_ATTEMPTS = 3;

    private static final Logger LOG = Log.of(ReportClaim.class);

    public enum State {
        DONE,
        FREE,
        BUSY,
        GIVEN_UP
    }

    private final Bucket bucket;
    private final RemoteIncident incident;
    private final ReportKind kind;
    private final int number;

    private ReportClaim(Bucket bucket, RemoteIncident incident, ReportKind kind, int number) {
        this.bucket = bucket;
        this.incident = incident;
        this.kind = kind;
        this.number = number;
    }

    /** A worker that has not finished within {@code lease} is taken for dead. */
    public static State stateOf(RemoteIncident incident, ReportKind kind, Duration lease, Instant now) {
        int attempts = attemptsAt(incident, kind);
        Optional<Entry> last = incident.besideAt(incident.attemptKey(kind, attempts));
        if (incident.report(kind).isPresent()) {
            return State.DONE;
        } else if (last.filter(attempt ->
                        attempt.bytes() == 0 && attempt.modified().plus(lease).isAfter(now))
                .isPresent()) {
            return State.BUSY;
        }
        return attempts < MOST_ATTEMPTS ? State.FREE : State.GIVEN_UP;
    }

    private static int attemptsAt(RemoteIncident incident, ReportKind kind) {
        int last = MOST_ATTEMPTS;
        while (last > 0 && incident.besideAt(incident.attemptKey(kind, last)).isEmpty()) {
            last--;
        }
        return last;
    }

    /** Returns the incident as it is without its attempts. */
    public static RemoteIncident forgetAttempts(Bucket bucket, RemoteIncident incident, ReportKind kind) {
        for (int number = 1; number <= MOST_ATTEMPTS; number++) {
            bucket.delete(incident.attemptKey(kind, number));
        }
        return RemoteIncident.find(bucket, incident.key()).orElse(incident);
    }

    /** For an incident that was {@link State#FREE}. Empty if another worker has come first. */
    public static Optional<ReportClaim> take(Bucket bucket, RemoteIncident incident, ReportKind kind) {
        ReportClaim claim = new ReportClaim(bucket, incident, kind, attemptsAt(incident, kind) + 1);
        if (!bucket.putIfAbsent(incident.attemptKey(kind, claim.number), new byte[0])) {
            return Optional.empty();
        }
        // Since the listing, a worker may have finished and removed its attempt.
        if (RemoteIncident.find(bucket, incident.key())
                .filter(fresh -> fresh.report(kind).isEmpty())
                .isEmpty()) {
            claim.release();
            return Optional.empty();
        }
        return Optional.of(claim);
    }

    public int number() {
        return number;
    }

    /** Returns the report's key. */
    public String finish(byte[] report, boolean isEncrypted) {
        String key = incident.reportKey(kind, isEncrypted);
        bucket.put(key, report);
        for (int attempt = 1; attempt <= number; attempt++) {
            remove(attempt);
        }
        return key;
    }

    /** The reason is not stored, since it may quote the incident. */
    public void fail() {
        bucket.put(incident.attemptKey(kind, number), "failed\n".getBytes(StandardCharsets.US_ASCII));
    }

    /** For a failure that is not the incident's. */
    public void release() {
        remove(number);
    }

    /** One that stays does no harm: a report outranks it, and its lease ends. */
    private void remove(int attempt) {
        try {
            bucket.delete(incident.attemptKey(kind, attempt));
        } catch (StoreException e) {
            LOG.debug("an attempt stays: {}", e.getMessage());
        }
    }
}

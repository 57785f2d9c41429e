package dev.forensics.cli.fleet;

import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.linux.ForensicsException;
import dev.forensics.store.age.AgeException;
import dev.forensics.store.age.AgeHeader;
import dev.forensics.store.age.Identities;
import dev.forensics.store.age.Recipients;
import dev.forensics.store.fleet.RemoteIncident;
import dev.forensics.store.fleet.RemoteIncident.ReportKind;
import dev.forensics.store.fleet.ReportClaim;
import dev.forensics.store.fleet.ReportClaim.State;
import dev.forensics.store.s3.Bucket;
import dev.forensics.store.s3.S3Url;
import dev.forensics.store.s3.StoreException;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** {@code report --pending}: writes the report beside each incident that lacks one, the newest first. */
public final class PendingReports {
    private static final Duration BEYOND_TIME_LIMIT = Duration.ofMinutes(10);
    private static final Duration FOR_DOWNLOAD = Duration.ofMinutes(20);

    /**
     * What a run is to do.
     *
     * @param reportOptions for each {@code forensics report}
     * @param alsoFor who may read a report, besides the identity that has opened its incident
     * @param retries whether earlier attempts are forgotten
     */
    public record Request(
            ReportKind kind, List<String> reportOptions, Duration timeLimit, Recipients alsoFor, boolean retries) {}

    public record Problem(String incident, String problem) {}

    /**
     * What a run has done.
     *
     * @param written the reports' URLs
     * @param busy how many other workers have taken
     * @param givenUp the incidents that had no attempts left
     */
    public record Outcome(List<String> written, List<Problem> failed, int busy, List<String> givenUp) {
        public String describe() {
            return "wrote " + Words.count(written.size(), "report")
                    + (failed.isEmpty() ? "" : "; " + failed.size() + " failed")
                    + (busy == 0 ? "" : "; other runs have taken " + busy)
                    + (givenUp.isEmpty() ? "" : "; gave up on " + givenUp.size() + ", which --retry tries again");
        }
    }

    private final S3Url url;
    private final Identities keys;
    private final Request request;
    private final ReportProcess process;
    private final List<String> written = new ArrayList<>();
    private final List<Problem> failed = new ArrayList<>();
    private final List<String> givenUp = new ArrayList<>();
    private int busy;
    private boolean isReady;
    private boolean hasFailedLocally;

    public PendingReports(S3Url url, Identities keys, Request request) {
        this.url = url;
        this.keys = keys;
        this.request = request;
        this.process =
                new ReportProcess(request.reportOptions(), request.timeLimit().plus(BEYOND_TIME_LIMIT));
    }

    public Outcome run() throws InterruptedException {
        try (Bucket bucket = Buckets.open(url)) {
            List<RemoteIncident> incidents = new ArrayList<>(RemoteIncident.under(bucket, url));
            incidents.sort(Comparator.comparing(
                            (RemoteIncident incident) -> incident.object().modified())
                    .reversed());
            for (RemoteIncident incident : incidents) {
                if (stateOf(incident) == State.GIVEN_UP && request.retries()) {
                    consider(bucket, ReportClaim.forgetAttempts(bucket, incident, request.kind()));
                } else {
                    consider(bucket, incident);
                }
            }
        }
        return new Outcome(written, failed, busy, givenUp);
    }

    /** Whether a failure of the run was this machine's, and not an incident's. */
    public boolean hasFailedLocally() {
        return hasFailedLocally;
    }

    private State stateOf(RemoteIncident incident) {
        return ReportClaim.stateOf(incident, request.kind(), process.deadline().plus(FOR_DOWNLOAD), Instant.now());
    }

    private void consider(Bucket bucket, RemoteIncident incident) throws InterruptedException {
        String name = url.withKey(incident.key()).toString();
        switch (stateOf(incident)) {
            case DONE -> {}
            case BUSY -> busy++;
            case GIVEN_UP -> givenUp.add(name);
            case FREE -> {
                if (isWorthClaiming(bucket, incident, name)) {
                    if (!isReady) {
                        process.requireReady();
                        isReady = true;
                    }
                    Optional<ReportClaim> claim = ReportClaim.take(bucket, incident, request.kind());
                    if (claim.isPresent()) {
                        attempt(bucket, incident, claim.get(), name);
                    } else {
                        busy++;
                    }
                }
            }
        }
    }

    /** A worker that lacks the key or the permission must not use up the attempts of one that has them. */
    private boolean isWorthClaiming(Bucket bucket, RemoteIncident incident, String name) {
        try (InputStream in = new BufferedInputStream(bucket.read(incident.key()))) {
            if (AgeHeader.begins(in)) {
                keys.open(in, name);
            }
            return true;
        } catch (AgeException e) {
            if (!e.isDamage()) {
                noteFailure(name, String.valueOf(e.getMessage()));
            }
            return e.isDamage();
        } catch (StoreException e) {
            noteUnreadable(name, e);
            return false;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void attempt(Bucket bucket, RemoteIncident incident, ReportClaim claim, String name)
            throws InterruptedException {
        byte[] report;
        Recipients readers;
        try (IncidentCopy copy = IncidentCopy.of(bucket.read(incident.key()), name, () -> keys, false)) {
            report = process.run(copy.path(), name);
            readers = readersOf(copy);
        } catch (LocalFailure e) {
            // The run goes on if the machine passes its check again, since a smaller incident may fit.
            claim.release();
            noteFailure(name, String.valueOf(e.getMessage()));
            hasFailedLocally = true;
            isReady = false;
            return;
        } catch (StoreException e) {
            claim.release();
            noteUnreadable(name, e);
            return;
        } catch (ForensicsException e) {
            claim.fail();
            noteFailure(
                    name, e.getMessage() + " (attempt " + claim.number() + " of " + ReportClaim.MOST_ATTEMPTS + ")");
            return;
        }
        String key;
        try {
            key = claim.finish(readers.isEmpty() ? report : readers.encrypt(report), !readers.isEmpty());
        } catch (StoreException e) {
            claim.release();
            throw e;
        }
        written.add(url.withKey(key).toString());
        Terminal.say("wrote " + url.withKey(key));
    }

    /** Never taken from the bucket, where any host could name a key of its own and so read the others' crashes. */
    private Recipients readersOf(IncidentCopy copy) {
        if (request.kind() == ReportKind.REDACTED && request.alsoFor().isEmpty()) {
            return Recipients.NONE;
        }
        return copy.reader().and(request.alsoFor());
    }

    private void noteUnreadable(String name, StoreException failure) {
        switch (failure.kind()) {
            case UNREACHABLE -> throw failure;
            case NO_OBJECT -> {}
            default -> noteFailure(name, name + ": " + failure.getMessage());
        }
    }

    private void noteFailure(String name, String problem) {
        failed.add(new Problem(name, problem));
        Terminal.say(problem);
    }
}

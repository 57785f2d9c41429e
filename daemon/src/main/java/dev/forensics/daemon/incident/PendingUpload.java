package dev.forensics.daemon.incident;

import dev.forensics.daemon.config.UploadPolicy;
import dev.forensics.store.fleet.IncidentKey;
import dev.forensics.store.fleet.UploadSummary;
import dev.forensics.store.s3.FileUpload.PartsSent;
import dev.forensics.trace.status.StoredIncident;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * All that an upload needs besides the file, which the daemon may be unable to read.
 *
 * @param key below the prefix
 * @param sentTo the store and the prefix that {@code parts} and {@code isObjectWhole} are about
 * @param isObjectWhole whether only the summary is left to send
 */
record PendingUpload(
        UploadSummary summary,
        String key,
        String sentTo,
        @Nullable PartsSent parts,
        boolean isObjectWhole) {
    private static final int TAG_DIGITS = 6;
    /** One for each run of the daemon, so that a host's incidents share a folder. */
    private static final String TAG =
            HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong(), TAG_DIGITS);

    static PendingUpload of(StoredIncident incident, String host, @Nullable String version) {
        UploadSummary summary = UploadSummary.of(incident, host, version);
        return new PendingUpload(summary, IncidentKey.of(incident, summary, TAG), "", null, false);
    }

    /** Starts over if the configuration has changed the destination. */
    PendingUpload towards(UploadPolicy policy) {
        String destination = policy.url() + " " + policy.access().endpoint();
        return destination.equals(sentTo) ? this : new PendingUpload(summary, key, destination, null, false);
    }

    PendingUpload with(PartsSent sent) {
        return new PendingUpload(summary, key, sentTo, sent, false);
    }

    PendingUpload withWholeObject() {
        return new PendingUpload(summary, key, sentTo, null, true);
    }

    long bytesLeft() {
        return isObjectWhole ? 0 : Math.max(0, summary.bytes() - (parts == null ? 0 : parts.bytes()));
    }
}

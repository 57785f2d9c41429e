package dev.forensics.daemon.config;

import dev.forensics.linux.Units;
import dev.forensics.store.age.Recipients;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The {@code incidents} section.
 *
 * @param minFreeBytes null for the default, which depends on the size of the disk
 * @param maxPerSignature how many crashes of a kind are stored in one {@code ratePeriod}
 * @param onIncident a command and its arguments, or nothing
 */
public record IncidentPolicy(
        long maxTotalBytes,
        Duration maxAge,
        @Nullable Long minFreeBytes,
        Duration ratePeriod,
        int maxPerSignature,
        int maxPerService,
        List<String> onIncident,
        Duration onIncidentTimeout,
        Recipients encryptTo,
        @Nullable UploadPolicy upload) {

    public long freeBytesToKeep(long capacityBytes) {
        return minFreeBytes != null ? minFreeBytes : Math.min(1L << 30, capacityBytes / 20);
    }

    String describe() {
        return "max-total-size " + Units.formatBytes(maxTotalBytes)
                + ", max-age " + Units.formatDuration(maxAge)
                + (minFreeBytes == null ? "" : ", min-free-space " + Units.formatBytes(minFreeBytes))
                + ", " + maxPerSignature + " per signature and " + maxPerService + " per service in "
                + Units.formatDuration(ratePeriod)
                + (onIncident.isEmpty() ? "" : ", on-incident " + onIncident)
                + (encryptTo.isEmpty() ? "" : ", encrypt-to " + encryptTo.keys())
                + (upload == null ? "" : ", " + upload.describe());
    }
}

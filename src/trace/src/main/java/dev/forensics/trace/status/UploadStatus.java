package dev.forensics.trace.status;

import org.jspecify.annotations.Nullable;

/**
 * The incidents that have yet to reach the store.
 *
 * @param pendingBytes what is left to send of them
 * @param lagSeconds how long the oldest has waited, or zero
 * @param problem why the last try failed, until one succeeds
 */
public record UploadStatus(
        String url,
        int pending,
        long pendingBytes,
        double lagSeconds,
        @Nullable String problem) {}

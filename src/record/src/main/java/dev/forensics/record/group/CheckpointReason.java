package dev.forensics.record.group;

import java.util.Locale;

/** Why a checkpoint is taken. */
public enum CheckpointReason {
    PERIODIC,
    ATTACH,
    EXEC,
    FORK,
    /** It ends a gap or an observed stretch. */
    RESUMED,
    /** A process crashes, ends or leaves. */
    FINAL,
    /** Memory has become shared in a way that replay cannot follow. */
    SHARED_MEMORY,
    /** A call that the table lacks may have written anywhere. */
    UNKNOWN_CALL;

    /** As incidents have it. */
    public String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}

package dev.forensics.record.api;

import java.util.Locale;

/** Why a stretch of a service's life is missing from its recording. */
public enum GapCause {
    RECORDER_SILENT,
    STORAGE,
    RECORDER_RESTARTED,
    RECORDER_ERROR,
    ARENA_DAMAGED;

    /** As in manifests and metrics. */
    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}

package dev.forensics.record.api;

import dev.forensics.agent.Abi;
import java.util.Locale;

/** Why a stretch of a service's life is missing from its recording. */
public enum GapCause {
    BUFFER_FULL,
    RECORDER_SILENT,
    TOKEN_STUCK,
    UNSUPPORTED,
    HOLDER_KILLED,
    STORAGE,
    TOKEN_BUDGET,
    RECORDER_RESTARTED,
    RECORDER_ERROR,
    ARENA_DAMAGED;

    public static GapCause fromAgent(int code) {
        return switch (code) {
            case Abi.GAP_BUFFER_FULL -> BUFFER_FULL;
            case Abi.GAP_RECORDER_SILENT -> RECORDER_SILENT;
            case Abi.GAP_TOKEN_STUCK -> TOKEN_STUCK;
            default -> UNSUPPORTED;
        };
    }

    /** As in manifests and metrics. */
    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}

package dev.forensics.record.api;

import dev.forensics.agent.Abi;
import java.util.Locale;

/** Why a group is observed, and not recorded exactly. */
public enum ObserveReason {
    /** The mode says so. */
    CONFIGURED,
    /** Waiting for the token and for the recorder cost more than the budget. */
    TOKEN_BUDGET,
    BUFFER_FULL,
    RECORDER_SILENT,
    TOKEN_STUCK,
    UNSUPPORTED,
    HOLDER_KILLED,
    /** It uses io_uring or AIO in a way that is not followed, or maps a ring that the kernel fills. */
    ASYNCHRONOUS_IO,
    /** An exact checkpoint would stop it for too long. */
    LONG_PAUSE,
    /** It was forked by an observed process. */
    FORKED,
    RECORDER_ERROR,
    /** Something outside the group has changed a file that it maps, or could. */
    OUTSIDE_WRITER;

    public static ObserveReason fromAgent(int code) {
        return switch (code) {
            case Abi.REASON_BUFFER_FULL -> BUFFER_FULL;
            case Abi.REASON_RECORDER_SILENT -> RECORDER_SILENT;
            case Abi.REASON_TOKEN_STUCK -> TOKEN_STUCK;
            case Abi.REASON_TOKEN_BUDGET -> TOKEN_BUDGET;
            case Abi.REASON_FORKED -> FORKED;
            case Abi.REASON_ASYNCHRONOUS_IO -> ASYNCHRONOUS_IO;
            default -> UNSUPPORTED;
        };
    }

    /** As in manifests and metrics. */
    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}

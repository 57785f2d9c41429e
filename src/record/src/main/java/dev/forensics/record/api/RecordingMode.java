package dev.forensics.record.api;

import java.util.Locale;

/** How a service's groups choose between exact and observed recording. */
public enum RecordingMode {
    /** Exact while that is cheap, and observed while it is not. */
    AUTO,
    /** Exact whatever it costs, and observed only where it is impossible. */
    EXACT,
    OBSERVE;

    /** As in the configuration. */
    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}

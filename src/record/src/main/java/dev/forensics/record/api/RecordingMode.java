package dev.forensics.record.api;

import dev.forensics.linux.ForensicsException;
import java.util.Locale;
import java.util.stream.Stream;

/** How a service's groups choose between exact and observed recording. */
public enum RecordingMode {
    /** Exact while that is cheap, and observed while it is not. */
    AUTO,
    /** Exact whatever it costs, and observed only where it is impossible. */
    EXACT,
    OBSERVE;

    public static RecordingMode parse(String text) {
        return Stream.of(values())
                .filter(mode -> mode.name().equalsIgnoreCase(text.strip()))
                .findFirst()
                .orElseThrow(() -> new ForensicsException("'" + text + "' is not a mode; use auto, exact or observe"));
    }

    /** As in the configuration. */
    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}

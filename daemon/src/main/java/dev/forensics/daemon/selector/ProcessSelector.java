package dev.forensics.daemon.selector;

import java.util.Locale;

/** How the daemon finds a service's processes. */
public record ProcessSelector(Kind kind, String value) {
    public enum Kind {
        UNIT,
        CGROUP,
        EXECUTABLE,
        PID_FILE;

        public String key() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    public String describe() {
        return kind.key() + " " + value;
    }
}

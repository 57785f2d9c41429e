package dev.forensics.daemon.selector;

import java.nio.file.Path;
import java.util.Locale;
import java.util.function.Function;

/** The configuration keys that select a service's processes. */
public enum SelectorKey {
    UNIT,
    CGROUP,
    EXECUTABLE,
    PID_FILE;

    public String key() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** {@code toPath} reads a path as the configuration does. A bad value throws a ForensicsException. */
    public ProcessSelector parse(String value, Function<String, Path> toPath) {
        return switch (this) {
            case UNIT -> UnitSelector.parse(value);
            case CGROUP -> CgroupSelector.parse(value);
            case EXECUTABLE -> ExecutableSelector.parse(value, toPath);
            case PID_FILE -> new PidFileSelector(toPath.apply(value).toString());
        };
    }
}

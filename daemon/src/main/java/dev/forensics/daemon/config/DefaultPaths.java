package dev.forensics.daemon.config;

import dev.forensics.daemon.host.Posix;
import java.nio.file.Path;
import java.util.Optional;

/** Where things are when the configuration does not say. The launcher and the command line look in the same places. */
public final class DefaultPaths {
    private DefaultPaths() {}

    static Path dataDir() {
        return Posix.UID == 0
                ? Path.of("/var/lib/forensics")
                : variable("XDG_STATE_HOME")
                        .orElseGet(() -> variable("HOME")
                                .orElse(Path.of(System.getProperty("user.home")))
                                .resolve(".local/state"))
                        .resolve("forensics")
                        .toAbsolutePath();
    }

    static Path socket() {
        Path directory = Posix.UID == 0
                ? Path.of("/run/forensics")
                : variable("XDG_RUNTIME_DIR")
                        .map(runtime -> runtime.resolve("forensics"))
                        .orElse(directoryInTmp());
        return variable("FORENSICS_SOCKET").orElse(directory.resolve("control.sock"));
    }

    /** Anyone could have made this one first. */
    public static Path directoryInTmp() {
        return Path.of("/tmp/forensics-" + Integer.toUnsignedString(Posix.UID));
    }

    private static Optional<Path> variable(String name) {
        return Optional.ofNullable(System.getenv(name))
                .filter(value -> !value.isEmpty())
                .map(value -> Path.of(value).toAbsolutePath());
    }
}

package dev.forensics.cli;

import dev.forensics.cli.demo.Installation;
import dev.forensics.cli.unit.EnabledUnits;
import java.nio.file.Path;
import picocli.CommandLine.Option;

/** {@code --root}, for the commands that change systemd's files. */
final class RootOption {
    @Option(
            names = "--root",
            paramLabel = "DIR",
            description = "Work on the units of the system in this directory, and reload nothing. Default: /.")
    Path root = Path.of("/");

    EnabledUnits units() {
        Installation installation = Installation.current();
        return new EnabledUnits(root, installation.script("forensics"), installation.launcher());
    }

    /** Reloads systemd if it can, and says what is left to do. */
    static String takeEffect(EnabledUnits units) {
        return "it takes effect at the unit's next start" + (units.reloadSystemd() ? "" : " after a daemon-reload");
    }
}

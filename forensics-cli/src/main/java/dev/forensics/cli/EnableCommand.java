package dev.forensics.cli;

import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.unit.DropIn;
import dev.forensics.cli.unit.EnabledUnits;
import dev.forensics.linux.ForensicsException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "enable",
        header = "Record a systemd service from its first instruction.",
        description = "Writes a drop-in and reloads systemd, but restarts nothing."
                + " With no daemon, the service starts unrecorded.")
final class EnableCommand implements Runnable {
    @Parameters(arity = "0..1", paramLabel = "UNIT", description = "A service, an instance, or a template for all.")
    @Nullable
    String unit;

    @Option(
            names = "--service",
            paramLabel = "NAME",
            description = "The name to record it under. Default: the configured service that selects the unit,"
                    + " else the unit's name.")
    @Nullable
    String service;

    @Option(
            names = "--socket",
            paramLabel = "PATH",
            description = "The daemon's control socket. Default: the system's.")
    @Nullable
    Path socket;

    @Mixin
    RootOption root = new RootOption();

    /** For the generator. */
    @Option(names = "--refresh-into", hidden = true)
    @Nullable
    Path generated;

    @Override
    public void run() {
        EnabledUnits units = root.units();
        if (generated != null) {
            units.refreshInto(generated.toAbsolutePath());
        } else if (unit == null) {
            throw new ForensicsException("enable needs a unit, as in: forensics enable redis-server");
        } else {
            Path file = units.enable(
                    new DropIn(units.find(unit), service, socket == null ? null : socket.toAbsolutePath()));
            Terminal.say("wrote " + file + "; " + RootOption.takeEffect(units));
        }
    }
}

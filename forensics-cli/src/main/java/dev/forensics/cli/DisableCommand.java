package dev.forensics.cli;

import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.unit.EnabledUnits;
import dev.forensics.cli.unit.UnitName;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "disable",
        header = "Remove the drop-in that 'enable' wrote.",
        description = "A running service stays recorded until it restarts or is detached.")
final class DisableCommand implements Runnable {
    @Parameters(paramLabel = "UNIT", description = "As it was given to 'enable'.")
    String unit = "";

    @Mixin
    RootOption root = new RootOption();

    @Override
    public void run() {
        EnabledUnits units = root.units();
        UnitName name = units.find(unit);
        Terminal.say(
                units.disable(name)
                        ? "removed the drop-in of " + name + "; " + RootOption.takeEffect(units)
                        : name + " was not enabled");
    }
}

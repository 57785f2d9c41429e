package dev.forensics.cli;

import dev.forensics.cli.output.Terminal;
import dev.forensics.trace.status.StoredIncident;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "snapshot",
        header = "Seal a service's current window as an incident, and print its path.",
        description = "The service runs on, and so does its recording.")
final class SnapshotCommand implements Runnable {
    @Parameters(paramLabel = "NAME", description = "A service from 'status'.")
    String service = "";

    @Mixin
    JsonOption json;

    @Mixin
    SocketOption socket;

    @Override
    public void run() {
        StoredIncident incident = socket.daemon().snapshot(service);
        json.print(incident, () -> Terminal.print(incident.path()));
    }
}

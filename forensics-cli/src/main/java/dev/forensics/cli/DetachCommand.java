package dev.forensics.cli;

import dev.forensics.cli.output.Terminal;
import dev.forensics.trace.status.ServiceStatus;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "detach", header = "Stop recording a service, which runs on at native speed.")
final class DetachCommand implements Runnable {
    @Parameters(paramLabel = "NAME", description = "A service from 'status'.")
    String service = "";

    @Mixin
    JsonOption json;

    @Mixin
    SocketOption socket;

    @Override
    public void run() {
        ServiceStatus status = socket.daemon().detach(service);
        json.print(status, () -> Terminal.say("detached from " + status.name()));
    }
}

package dev.forensics.cli;

import dev.forensics.cli.client.DaemonClient;
import dev.forensics.cli.output.Terminal;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "delete", header = "Delete stored incidents.")
final class DeleteCommand implements Runnable {
    @Parameters(arity = "1..*", paramLabel = "ID", description = "Ids from 'list', or 'latest'.")
    List<String> ids = new ArrayList<>();

    @Mixin
    JsonOption json;

    @Mixin
    SocketOption socket;

    record Deleted(List<String> deleted) {}

    @Override
    public void run() {
        DaemonClient daemon = socket.daemon();
        // All are looked up first, so that one mistyped id deletes nothing.
        List<String> resolved =
                ids.stream().map(id -> daemon.incident(id).id()).distinct().toList();
        for (String id : resolved) {
            daemon.delete(id);
            Terminal.say("deleted " + id);
        }
        json.print(new Deleted(resolved), () -> {});
    }
}

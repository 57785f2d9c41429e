package dev.forensics.cli;

import dev.forensics.cli.client.DaemonClient;
import dev.forensics.cli.fleet.Buckets;
import dev.forensics.cli.output.Terminal;
import dev.forensics.store.fleet.RemoteIncident;
import dev.forensics.store.s3.S3Url;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "delete", header = "Delete stored incidents.")
final class DeleteCommand implements Runnable {
    @Parameters(arity = "1..*", paramLabel = "ID", description = "Ids from 'list', 'latest', or s3:// URLs.")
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
        Map<String, Runnable> deletions = new LinkedHashMap<>();
        for (String id : ids) {
            if (S3Url.isOne(id)) {
                S3Url url = S3Url.parse(id);
                RemoteIncident incident = Buckets.find(url);
                deletions.put(url.toString(), () -> Buckets.delete(url, incident));
            } else {
                String resolved = daemon.incident(id).id();
                deletions.put(resolved, () -> daemon.delete(resolved));
            }
        }
        deletions.forEach((id, deletion) -> {
            deletion.run();
            Terminal.say("deleted " + id);
        });
        json.print(new Deleted(List.copyOf(deletions.keySet())), () -> {});
    }
}

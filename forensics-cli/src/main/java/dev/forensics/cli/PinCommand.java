package dev.forensics.cli;

import dev.forensics.cli.client.DaemonClient;
import dev.forensics.cli.output.Terminal;
import dev.forensics.linux.ForensicsException;
import dev.forensics.store.s3.S3Url;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "pin", header = "Keep a stored incident, whatever the limits on age and size.")
final class PinCommand implements Runnable {
    @Parameters(paramLabel = "ID", description = "An id from 'list', or 'latest'.")
    String id = "";

    @Option(names = "--remove", description = "Remove the pin instead.")
    boolean remove;

    @Mixin
    JsonOption json;

    @Mixin
    SocketOption socket;

    record Pinned(String id, boolean pinned) {}

    @Override
    public void run() {
        if (S3Url.isOne(id)) {
            throw new ForensicsException("only the daemon's incidents have pins; a bucket has its own lifecycle rules");
        }
        DaemonClient daemon = socket.daemon();
        String resolved = daemon.incident(id).id();
        daemon.pin(resolved, !remove);
        json.print(new Pinned(resolved, !remove), () -> Terminal.say((remove ? "unpinned " : "pinned ") + resolved));
    }
}

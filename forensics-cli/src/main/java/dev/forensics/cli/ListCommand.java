package dev.forensics.cli;

import dev.forensics.cli.output.Table;
import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.linux.Units;
import dev.forensics.report.unwind.ProgramText;
import dev.forensics.trace.manifest.ContainerIdentity;
import dev.forensics.trace.status.StoredIncident;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "list", header = "List the stored incidents, the newest first.")
final class ListCommand implements Runnable {
    private static final int LONGEST_FAILURE = 60;

    @Option(names = "--service", paramLabel = "NAME", description = "Only those of this service.")
    @Nullable
    String service;

    @Mixin
    JsonOption json;

    @Mixin
    SocketOption socket;

    @Override
    public void run() {
        List<StoredIncident> incidents = socket.daemon().incidents().stream()
                .filter(incident -> service == null || service.equals(incident.service()))
                .toList();
        json.print(new StoredIncident.Listing(incidents), () -> print(incidents));
    }

    private static void print(List<StoredIncident> incidents) {
        if (incidents.isEmpty()) {
            Terminal.say("no incidents");
            return;
        }
        boolean hasContainers = incidents.stream().anyMatch(incident -> incident.container() != null);
        Table table = new Table()
                .row(
                        "ID",
                        "SERVICE",
                        "TIME",
                        "TRIGGER",
                        "PID",
                        "WINDOW",
                        "SIZE",
                        "REPEATS",
                        "PINNED",
                        "FAILURE",
                        hasContainers ? "CONTAINER" : "",
                        hasContainers ? "IMAGE" : "");
        for (StoredIncident incident : incidents) {
            ContainerIdentity container = incident.container();
            table.row(
                    incident.id(),
                    incident.service(),
                    incident.time(),
                    incident.cause(),
                    incident.pid(),
                    Words.seconds(incident.seconds()),
                    Units.formatBytes(incident.bytes()),
                    incident.repeats(),
                    incident.pinned() ? "yes" : "no",
                    ProgramText.cut(Objects.requireNonNullElse(incident.failure(), ""), LONGEST_FAILURE),
                    container == null ? "" : container.path(),
                    container == null ? "" : container.image());
        }
        table.print();
    }
}

package dev.forensics.cli;

import dev.forensics.cli.fleet.Buckets;
import dev.forensics.cli.fleet.FleetTables;
import dev.forensics.cli.output.Table;
import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.linux.Units;
import dev.forensics.report.unwind.ProgramText;
import dev.forensics.store.fleet.FleetListing;
import dev.forensics.store.fleet.FleetListing.Item;
import dev.forensics.store.fleet.FleetListing.SignatureGroup;
import dev.forensics.store.s3.S3Url;
import dev.forensics.trace.manifest.ContainerIdentity;
import dev.forensics.trace.status.StoredIncident;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "list", header = "List the stored incidents, or a fleet's crashes by signature.")
final class ListCommand implements Runnable {
    private static final int COLUMNS_BEFORE_UPLOAD = 9;
    private static final int LONGEST_FAILURE = 60;

    @Parameters(
            arity = "0..1",
            paramLabel = "URL",
            description = "s3://BUCKET/PREFIX. Default: the daemon's incidents.")
    @Nullable
    String url;

    @Option(
            names = "--signature",
            paramLabel = "SIGNATURE",
            description = "Only those with this signature, one by one.")
    @Nullable
    String signature;

    @Option(names = "--service", paramLabel = "NAME", description = "Only those of this service.")
    @Nullable
    String service;

    @Mixin
    JsonOption json;

    @Mixin
    SocketOption socket;

    record Signatures(List<SignatureGroup> signatures) {}

    record Items(List<Item> incidents) {}

    @Override
    public void run() {
        if (url != null) {
            listStore(S3Url.parse(url));
            return;
        }
        List<StoredIncident> incidents = socket.daemon().incidents().stream()
                .filter(incident -> isWanted(incident.service(), incident.signature()))
                .toList();
        json.print(new StoredIncident.Listing(incidents), () -> print(incidents));
    }

    private boolean isWanted(String itsService, String itsSignature) {
        return (service == null || service.equals(itsService)) && (signature == null || signature.equals(itsSignature));
    }

    private void listStore(S3Url prefix) {
        List<Item> items = FleetListing.items(prefix, Buckets.list(prefix)).stream()
                .filter(item -> isWanted(item.service(), item.signature()))
                .toList();
        if (signature == null) {
            List<SignatureGroup> groups = FleetListing.groups(items);
            json.print(new Signatures(groups), () -> FleetTables.printGroups(groups));
        } else {
            json.print(new Items(items), () -> FleetTables.printItems(items));
        }
    }

    private static void print(List<StoredIncident> incidents) {
        if (incidents.isEmpty()) {
            Terminal.say("no incidents");
            return;
        }
        boolean hasContainers = incidents.stream().anyMatch(incident -> incident.container() != null);
        boolean hasUploads = incidents.stream().anyMatch(incident -> incident.upload() != null);
        Table table = new Table()
                .row(cells(
                        hasUploads ? "UPLOAD" : null,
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
                        hasContainers ? "IMAGE" : ""));
        for (StoredIncident incident : incidents) {
            ContainerIdentity container = incident.container();
            table.row(cells(
                    hasUploads ? Objects.requireNonNullElse(incident.upload(), "no") : null,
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
                    container == null ? "" : container.image()));
        }
        table.print();
    }

    /** The upload's column, if there is one, goes before the failure's, which may be long. */
    private static Object[] cells(@Nullable String upload, Object... usual) {
        List<Object> cells = new ArrayList<>(List.of(usual));
        if (upload != null) {
            cells.add(COLUMNS_BEFORE_UPLOAD, upload);
        }
        return cells.toArray();
    }
}

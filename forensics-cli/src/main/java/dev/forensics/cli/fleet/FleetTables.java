package dev.forensics.cli.fleet;

import dev.forensics.cli.output.Table;
import dev.forensics.cli.output.Terminal;
import dev.forensics.linux.Units;
import dev.forensics.store.fleet.FleetListing.Item;
import dev.forensics.store.fleet.FleetListing.SignatureGroup;
import java.util.List;

/** A store's incidents, for the terminal. */
public final class FleetTables {
    private static final int NAMES_SHOWN = 2;

    private FleetTables() {}

    public static void printGroups(List<SignatureGroup> groups) {
        if (groups.isEmpty()) {
            Terminal.say("no incidents");
            return;
        }
        Table table = new Table()
                .row("SIGNATURE", "SERVICE", "TRIGGER", "COUNT", "FIRST SEEN", "LAST SEEN", "HOSTS", "VERSIONS");
        groups.forEach(group -> table.row(
                group.signature(),
                group.service(),
                group.cause(),
                group.count(),
                group.firstSeen(),
                group.lastSeen(),
                some(group.hosts()),
                some(group.versions())));
        table.print();
        Terminal.print("");
        Terminal.print("For the incidents' URLs, add --signature SIGNATURE.");
    }

    private static String some(List<String> names) {
        return names.size() <= NAMES_SHOWN
                ? String.join(",", names)
                : String.join(",", names.subList(0, NAMES_SHOWN)) + ",+" + (names.size() - NAMES_SHOWN);
    }

    public static void printItems(List<Item> items) {
        if (items.isEmpty()) {
            Terminal.say("no incidents");
            return;
        }
        Table table = new Table().row("TIME", "HOST", "VERSION", "SIZE", "REPORT", "URL");
        items.forEach(item -> table.row(
                item.time(),
                item.host(),
                item.version(),
                Units.formatBytes(item.bytes()),
                item.report() == null ? "no" : "yes",
                item.url()));
        table.print();
    }
}

package dev.forensics.cli.output;

import dev.forensics.cli.output.IncidentSummary.Stretch;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A window's stretches as text, which stays short however many there are. */
public record StretchTables(IncidentSummary summary) {
    private static final int MOST_ROWS = 12;
    private static final int MOST_PIDS = 8;

    /** Such as {@code 2s exact, 500ms observed}. */
    public String shares() {
        List<Stretch> observed =
                summary.stretches().stream().filter(Stretch::isObserved).toList();
        if (observed.isEmpty()) {
            return "exact";
        }
        long lost = observed.stream().mapToLong(Stretch::lostEvents).sum();
        return (observed.size() == summary.stretches().size()
                        ? "observed"
                        : Words.seconds(summary.exactSeconds()) + " exact, " + Words.seconds(summary.observedSeconds())
                                + " observed")
                + (lost == 0 ? "" : ", " + Words.count(lost, "event") + " lost");
    }

    /** Nothing if all were exact. Of many it shows totals, and the last ones, since those lead to the crash. */
    public void print() {
        List<Stretch> all = summary.stretches();
        if (all.stream().noneMatch(Stretch::isObserved)) {
            return;
        }
        int hidden = Math.max(0, all.size() - MOST_ROWS);
        if (hidden > 0) {
            printTotals();
        }
        Table table = new Table().row().row("STRETCH AT", "LENGTH", "MODE", "REASON", "LOST", "PIDS");
        all.subList(hidden, all.size())
                .forEach(stretch -> table.row(
                        Words.seconds(stretch.atSeconds()),
                        Words.seconds(stretch.seconds()),
                        stretch.mode(),
                        stretch.reason(),
                        stretch.isObserved() ? stretch.lostEvents() : "",
                        pids(stretch.pids())));
        table.print();
        if (hidden > 0) {
            Terminal.print("These are the last of " + Words.count(all.size(), "stretch") + "; --json lists all.");
        }
    }

    private void printTotals() {
        Map<List<String>, List<Stretch>> kinds = summary.stretches().stream()
                .collect(Collectors.groupingBy(
                        stretch -> List.of(stretch.mode(), stretch.reason()), LinkedHashMap::new, Collectors.toList()));
        Table table = new Table().row().row("STRETCHES", "IN ALL", "MODE", "REASON", "LOST");
        kinds.forEach((kind, alike) -> table.row(
                alike.size(),
                Words.seconds(alike.stream().mapToDouble(Stretch::seconds).sum()),
                kind.get(0),
                kind.get(1),
                alike.get(0).isObserved()
                        ? alike.stream().mapToLong(Stretch::lostEvents).sum()
                        : ""));
        table.print();
    }

    private static String pids(List<Integer> pids) {
        return pids.size() <= MOST_PIDS
                ? Words.joined(pids)
                : Words.joined(pids.subList(0, MOST_PIDS)) + " and " + (pids.size() - MOST_PIDS) + " more";
    }
}

package dev.forensics.cli.trial;

import dev.forensics.cli.output.Percent;
import dev.forensics.cli.output.ReplaySummary;
import dev.forensics.cli.output.SerialShare;
import dev.forensics.cli.output.Table;
import dev.forensics.cli.output.Words;
import dev.forensics.linux.Units;
import dev.forensics.trace.manifest.Manifest.Stretch;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What recording cost a process. Its CPU use is in cores, without its children's or the daemon's. The mode, the exact
 * share and the slowdown are those of the whole trial, and the serial share is that of its last seconds.
 */
public record TrialReport(
        String service,
        int pid,
        double seconds,
        long events,
        long trappedCalls,
        long eventBytes,
        long incidentBytes,
        double longestPauseSeconds,
        double tokenWaitSeconds,
        long gaps,
        Map<String, Long> unknownCalls,
        @Nullable String mode,
        double exactShare,
        double serialShare,
        @Nullable Double allowedCores,
        long parallelRuns,
        double estimatedSlowdown,
        long lostEvents,
        Map<String, Long> observeReasons,
        double cpuBefore,
        double cpuDuring,
        boolean replays,
        @Nullable ReplaySummary replay,
        @Nullable String problem) {

    public void print() {
        Table table = new Table()
                .row("Recorded", "process " + pid + " for " + Words.seconds(seconds))
                .row("Mode", mode == null ? "nothing was recorded" : mode + ", " + Percent.of(exactShare) + " exact")
                .row("Serial share", exactShare > 0 ? SerialShare.describe(serialShare) : "nothing was exact")
                .row("Slowdown", Percent.of(estimatedSlowdown) + " of the time went to waiting, by estimate")
                .row(
                        "Events",
                        events + " (" + Math.round(events / seconds) + "/s), " + trappedCalls + " of them trapped")
                .row(
                        "Event data",
                        Units.formatBytes(eventBytes) + " (" + Units.formatBytes(Math.round(eventBytes / seconds))
                                + "/s)")
                .row("Incident", Units.formatBytes(incidentBytes))
                .row("Longest pause", Words.seconds(longestPauseSeconds))
                .row("Token waits", Words.seconds(tokenWaitSeconds))
                .row("Gaps", gaps)
                .row(
                        "CPU",
                        String.format(
                                Locale.ROOT,
                                "%.1f%% of a core before, %.1f%% while recorded",
                                cpuBefore * 100,
                                cpuDuring * 100));
        if (!observeReasons.isEmpty()) {
            table.row("Observed because of", Words.joined(observeReasons.entrySet()));
        }
        if (lostEvents > 0) {
            table.row("Lost events", lostEvents);
        }
        if (!unknownCalls.isEmpty()) {
            table.row("Unknown calls", Words.joined(unknownCalls.entrySet()));
        }
        table.row("Replays", (replays ? "yes" : "no") + describeReplay());
        if (replay != null) {
            replay.divergences()
                    .forEach(at -> table.row(
                            "Divergence", "process " + at.pid() + ", event " + at.event() + ": " + at.detail()));
        }
        if (problem != null && !problem.isEmpty()) {
            table.row("Problem", problem);
        }
        table.print();
    }

    private String describeReplay() {
        if (replay != null) {
            return "; " + replay.describe();
        }
        return Stretch.OBSERVED.equals(mode)
                ? "; it was only observed, so a crash would be reported without a replay"
                : "";
    }
}

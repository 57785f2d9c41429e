package dev.forensics.cli.output;

import dev.forensics.debug.events.Quoting;
import dev.forensics.replay.ReplayResult;
import java.util.List;

/** The result of a replay, as JSON and text show it. */
public record ReplaySummary(
        String verdict,
        long events,
        int checkpointsVerified,
        int gaps,
        int observedStretches,
        boolean fromStart,
        boolean endReplayed,
        double recordedSeconds,
        double exactSeconds,
        double observedSeconds,
        double replaySeconds,
        Ending end,
        List<Difference> divergences) {

    public record Difference(int pid, int tid, long event, String address, String detail) {}

    public static ReplaySummary of(ReplayResult result) {
        return new ReplaySummary(
                result.isFaithful() ? "faithful" : "diverged",
                result.events(),
                result.checkpointsVerified(),
                result.gaps(),
                result.observedStretches(),
                result.fromStart(),
                result.endReplayed(),
                Words.rounded(result.recordedSeconds()),
                Words.rounded(result.exactSeconds()),
                Words.rounded(result.observedSeconds()),
                Words.rounded(result.replaySeconds()),
                Ending.of(result.end()),
                result.divergences().stream()
                        .map(at ->
                                new Difference(at.pid(), at.tid(), at.event(), Quoting.hex(at.address()), at.detail()))
                        .toList());
    }

    public String describe() {
        boolean isMixed = observedStretches > 0;
        return (divergences.isEmpty() ? "faithful replay" : "the replay diverged")
                + (isMixed ? " in the exact stretches: " : ": ")
                + Words.count(events, "event") + ", "
                + Words.count(checkpointsVerified, "checkpoint") + " verified, "
                + (gaps == 0 ? "" : Words.count(gaps, "gap") + ", ")
                + (isMixed ? Words.seconds(exactSeconds) + " exact of " : "")
                + Words.seconds(recordedSeconds) + (fromStart ? " from the start" : " from mid-run")
                + " in " + Words.seconds(replaySeconds) + ". "
                + (isMixed
                        ? "Observed and not replayed: " + Words.seconds(observedSeconds) + " in "
                                + Words.count(observedStretches, "stretch")
                                + ", whose calls and output 'forensics events' lists. "
                        : "")
                + "The process " + end.describe() + (endReplayed ? "." : ", but replay did not reach that.");
    }
}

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
        boolean fromStart,
        boolean endReplayed,
        double recordedSeconds,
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
                result.fromStart(),
                result.endReplayed(),
                Words.rounded(result.recordedSeconds()),
                Words.rounded(result.replaySeconds()),
                Ending.of(result.end()),
                result.divergences().stream()
                        .map(at ->
                                new Difference(at.pid(), at.tid(), at.event(), Quoting.hex(at.address()), at.detail()))
                        .toList());
    }

    public String describe() {
        String text = (divergences.isEmpty() ? "faithful replay: " : "the replay diverged: ")
                + Words.count(events, "event") + ", " + Words.count(checkpointsVerified, "checkpoint") + " verified, "
                + (gaps == 0 ? "" : Words.count(gaps, "gap") + ", ")
                + Words.seconds(recordedSeconds) + (fromStart ? " from the start" : " from mid-run") + " in "
                + Words.seconds(replaySeconds) + ". The process " + end.describe();
        return text + (endReplayed ? "." : ", but replay did not reach that.");
    }
}

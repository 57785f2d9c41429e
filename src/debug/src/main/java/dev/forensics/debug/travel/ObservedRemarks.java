package dev.forensics.debug.travel;

import dev.forensics.linux.Units;
import dev.forensics.trace.manifest.Manifest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** What a person must be told on getting to a moment in or next to an observed stretch. Elsewhere there is nothing. */
public record ObservedRemarks(Timeline timeline) {
    private static final String UNSEEN_END =
            "the rest was only observed and has no checkpoint, so this is not the end of the process";

    public List<String> afterSeek(Moment moment) {
        List<String> remarks = new ArrayList<>();
        if (moment instanceof Moment.Time time && !time.sinceStart().isZero()) {
            long wantedNs = timeline.manifest().startNs() + time.sinceStart().toNanos();
            timeline.observedAt(wantedNs)
                    .ifPresent(stretch -> remarks.add(
                            "at " + secondsOf(wantedNs) + " the process was only observed (" + stretch.reason()
                                    + "); the nearest moment that can be shown is at " + secondsOf(timeline.timeNs())));
        }
        remarks.addAll(here());
        if (moment instanceof Moment.End && timeline.isAtUnseenEnd()) {
            remarks.add(UNSEEN_END);
        }
        return remarks;
    }

    public List<String> afterMove(Direction direction, TravelStop stop) {
        boolean isForward = direction == Direction.FORWARD;
        if (stop instanceof TravelStop.EndOfExact) {
            return List.of("the exact stretch " + (isForward ? "ends" : "begins") + " here, at "
                    + secondsOf(timeline.timeNs()) + ". What came " + (isForward ? "after" : "before")
                    + " was only observed, so the next move that way jumps");
        } else if (stop instanceof TravelStop.Landed) {
            List<String> remarks = new ArrayList<>(
                    List.of("jumped over observed time, in which breakpoints and watchpoints cannot be checked"));
            remarks.addAll(
                    timeline.observedCheckpoint().isPresent()
                            ? here()
                            : List.of("this is the " + (isForward ? "start" : "end") + " of an exact stretch, at "
                                    + secondsOf(timeline.timeNs())));
            return remarks;
        } else if (stop instanceof TravelStop.EndOfHistory) {
            return isForward && timeline.isAtUnseenEnd() ? List.of(UNSEEN_END) : here();
        }
        return List.of();
    }

    /** Of the present moment, however it was reached. */
    public List<String> here() {
        return timeline.observedCheckpoint().map(this::describe).orElse(List.of());
    }

    private List<String> describe(Manifest.CheckpointInfo checkpoint) {
        String place = "this is " + (timeline.signal().isPresent() ? "the crash, " : "") + "checkpoint "
                + (timeline.manifest().checkpoints().indexOf(checkpoint) + 1) + " of an observed stretch, at "
                + secondsOf(checkpoint.timeNs()) + ". It can be read, but not run";
        List<String> remarks = new ArrayList<>(List.of(place));
        if (checkpoint.blurNs() > 0) {
            remarks.add(
                    "its memory is blurred: the registers and stacks are of one instant, and other pages were read up to "
                            + Units.formatDuration(Duration.ofNanos(checkpoint.blurNs())) + " before or after");
        }
        checkpoint.describeMissingThreads().ifPresent(remarks::add);
        return remarks;
    }

    private String secondsOf(long timeNs) {
        return String.format(
                Locale.ROOT, "%.6fs", Math.max(0, timeNs - timeline.manifest().startNs()) / 1e9);
    }
}

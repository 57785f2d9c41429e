package dev.forensics.report.scene;

import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.debug.travel.Traps;
import dev.forensics.debug.travel.TravelStop;
import dev.forensics.trace.manifest.Manifest;
import java.util.List;
import java.util.Optional;

/** Where a scene stands among its process's checkpoints, and how far those reach. */
public final class SceneCheckpoints {
    private final Timeline timeline;
    private final EventOverview overview;

    SceneCheckpoints(Timeline timeline, EventOverview overview) {
        this.timeline = timeline;
        this.overview = overview;
    }

    /** At the end of the history: whether the process went on after that, observed, and left no checkpoint of its end. */
    public boolean isBeforeUnseenEnd() {
        return timeline.isAtUnseenEnd()
                && observed().filter(last -> last.reason().equals("final")).isEmpty();
    }

    /** The one at which the scene stands, if that is observed. */
    public Optional<Manifest.CheckpointInfo> observed() {
        return timeline.observedCheckpoint();
    }

    /** Up to this moment, the oldest first. */
    public List<Manifest.CheckpointInfo> soFar() {
        return timeline.checkpoints().stream()
                .filter(checkpoint -> checkpoint.timeNs() <= timeline.timeNs())
                .toList();
    }

    public int numberOf(Manifest.CheckpointInfo checkpoint) {
        return timeline.manifest().checkpoints().indexOf(checkpoint) + 1;
    }

    /** From the first checkpoint after an exact stretch, goes to that stretch's end. False if the history has none. */
    public boolean seekExactBefore(Manifest.CheckpointInfo checkpoint) {
        if (overview.stretches(timeline.process().pid()).stream()
                .noneMatch(stretch -> stretch.isExact() && stretch.startNs() < checkpoint.timeNs())) {
            return false;
        }
        timeline.seekCheckpoint(checkpoint);
        return timeline.run(Direction.BACKWARD, Traps.NONE) instanceof TravelStop.Landed;
    }

    /** Whether the history begins where the process does, or where it executes its program. */
    public boolean startsWithProcess() {
        boolean startsAtExec = timeline.manifest().checkpoints().stream()
                .filter(checkpoint -> checkpoint.reason().equals("exec"))
                .anyMatch(checkpoint -> isJustBefore(checkpoint, timeline.firstEvent()));
        return startsAtExec || (timeline.manifest().fromStart() && timeline.firstEvent() == 1);
    }

    /** Whether the process was forked inside the window. */
    public boolean startsInWindow() {
        return timeline.process().startNs() > timeline.manifest().startNs();
    }

    boolean haveOneJustBefore(long event) {
        return timeline.manifest().checkpoints().stream().anyMatch(checkpoint -> isJustBefore(checkpoint, event));
    }

    private boolean isJustBefore(Manifest.CheckpointInfo checkpoint, long event) {
        return checkpoint.processes().stream()
                .anyMatch(known -> known.serial() == timeline.process().serial() && known.events() + 1 == event);
    }
}

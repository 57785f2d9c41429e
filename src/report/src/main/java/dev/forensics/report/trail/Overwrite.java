package dev.forensics.report.trail;

import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.x86.dataflow.ValueLocation;
import java.util.Optional;

/** Explains damage to a place that the program must never write, so that the last write is the guilty one. */
public record Overwrite(CrashScene scene, Explanation explanation) {
    /** {@code what} names the place, as in "This line overwrites ...". */
    public void explain(int tid, ValueLocation place, String what) {
        Trail trail = ValueFollower.follow(scene, tid, place, ValueFollower.Goal.BAD_NUMBER);
        Optional<TrailLink> first =
                trail.firstSeenWrite().filter(write -> !write.isByAllocator()).map(Trail.Write::link);
        explanation.addWrites(trail, trail.writes.size(), first);
        first.ifPresent(link -> explanation.blame(link, "This line overwrites " + what + "."));
    }
}

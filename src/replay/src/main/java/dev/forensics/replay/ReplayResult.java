package dev.forensics.replay;

import dev.forensics.replay.engine.Divergence;
import dev.forensics.trace.manifest.Manifest.End;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a replay went.
 *
 * @param divergences at most one between two checkpoints of a group, since replay goes on from the next
 * @param end that of the chosen process, else the one that crashed, else the oldest that still ran; null if it still ran
 */
public record ReplayResult(
        List<Divergence> divergences,
        long events,
        int checkpointsVerified,
        int gaps,
        boolean fromStart,
        boolean endReplayed,
        double recordedSeconds,
        double replaySeconds,
        @Nullable End end) {
    public boolean isFaithful() {
        return divergences.isEmpty();
    }
}

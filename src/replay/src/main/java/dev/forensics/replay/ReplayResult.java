package dev.forensics.replay;

import dev.forensics.replay.engine.Divergence;
import dev.forensics.trace.manifest.Manifest;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a replay went. Only exact stretches are replayed, so the verdict says nothing of the observed ones.
 *
 * @param divergences at most one between two checkpoints of a group, since replay goes on from the next
 * @param observedStretches how many were passed over
 * @param exactSeconds in which any group was exact. Groups run side by side, so {@code observedSeconds} may overlap it.
 * @param end that of the chosen process, else the one that crashed, else the oldest that still ran; null if it still ran
 */
public record ReplayResult(
        List<Divergence> divergences,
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
        Manifest.@Nullable End end) {
    public boolean isFaithful() {
        return divergences.isEmpty();
    }
}

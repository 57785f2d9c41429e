package dev.forensics.debug.events;

import dev.forensics.trace.manifest.Manifest;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Chooses events in three rounds, each dearer than the one before. */
public interface EventFilter {
    /**
     * Whether a stretch between two checkpoints has to be replayed.
     *
     * @param to null for the last stretch
     */
    boolean wantsStretch(Manifest.CheckpointInfo from, Manifest.@Nullable CheckpointInfo to);

    /** Whether a forked child, or one of its own children, is wanted. */
    boolean wantsChild(int pid);

    /** Whether the replay has to stop at this event. */
    boolean wants(EventHeader header);

    /** Whether a call on these descriptors is wanted. Other events have none. */
    default boolean wantsDescriptors(List<Integer> descriptors) {
        return true;
    }

    /** Whether the rest of the incident is of no interest. */
    default boolean isSatisfied() {
        return false;
    }
}

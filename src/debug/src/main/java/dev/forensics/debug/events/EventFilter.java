package dev.forensics.debug.events;

import dev.forensics.trace.manifest.Manifest;
import java.util.List;
import java.util.Optional;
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

    /** Whether this event has to be decoded, for which a replay stops at it. */
    boolean wants(EventHeader header);

    /** Whether a call on these descriptors is wanted. Other events have none. */
    default boolean wantsDescriptors(List<Integer> descriptors) {
        return true;
    }

    /** From the start of the window. Both bounds are included. */
    record Period(long sinceNs, long untilNs) {}

    /** The time in which observed events are offered to {@link #wants}. By default none are. */
    default Optional<Period> observedPeriod() {
        return Optional.empty();
    }

    /** Whether the note that a thread lost events is wanted. They may have been of any kind. */
    default boolean wantsLoss(EventHeader header) {
        return wants(header);
    }

    /** Whether the rest of the incident is of no interest. */
    default boolean isSatisfied() {
        return false;
    }
}

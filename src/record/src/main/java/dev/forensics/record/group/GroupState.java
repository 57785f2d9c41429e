package dev.forensics.record.group;

import dev.forensics.record.api.ObserveReason;
import dev.forensics.trace.manifest.Manifest.Gap;

/** Where a group is in its life. Only {@link GroupLife} moves it on. */
public sealed interface GroupState {
    /** Its threads run free until the first checkpoint, but nothing is missing from the recording yet. */
    record Attaching(long sinceNs) implements GroupState {}

    /** After an exec, or a fork that replay could not repeat. Its threads wait for the first checkpoint. */
    record Starting() implements GroupState {}

    /**
     * The stream can be replayed up to now.
     *
     * @param isInStep false once memory has changed in a way that the stream does not show, so that the next checkpoint
     *     cannot verify it
     */
    record Exact(boolean isInStep) implements GroupState {}

    /** Its threads run free, and each logs for itself. */
    record Observed(ObserveReason reason) implements GroupState {}

    /** Its threads run free, and nothing that they log is stored. */
    record InGap(Gap gap) implements GroupState {}

    /** Its members have gone to another group. The slot stays until their waiting threads have noticed. */
    record Merged(long sinceNs) implements GroupState {}
}

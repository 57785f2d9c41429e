package dev.forensics.record.api;

import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.util.List;

/** What happens to a recorded service. It is called on the recorder's own thread, and so must return at once. */
public interface RecorderListener {
    /** {@code process.end()} says how. Its events are already on their way to the ring. */
    default void processEnded(ProcessInfo process) {}

    /** No recorded process is left. */
    default void allEnded() {}

    default void checkpointTaken(long pauseNs) {}

    default void observingBegan(ObserveReason reason) {}

    default void gapBegan(GapCause cause) {}

    /** An open gap has turned out to have this cause. */
    default void gapRelabelled(GapCause cause) {}

    /** Only if the options ask for it. {@code lacksSome} if earlier output was overwritten before it could be read. */
    default void wroteOutput(List<OutputPiece> pieces, boolean lacksSome) {}

    default void warned(String text) {}
}

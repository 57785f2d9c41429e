package dev.forensics.replay.engine;

import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.ReplayThread;
import dev.forensics.trace.event.EventCursor;

/** What a group's replay tells whoever drives it. */
public interface ReplayObserver {
    /** Just after a call that wrote to the service's stdout or stderr. */
    default void wroteOutput(ReplayProcess process, ReplayThread thread, EventCursor call) {}

    /** After such a call, if no other thread of the group is inside a write, which would have begun earlier. */
    default void outputSettled() {}

    /** Whether a child that has a stream of its own is wanted. */
    default boolean followsFork(int pid) {
        return false;
    }

    /** The child stands just after its fork, and is closed when this returns. */
    default void forked(GroupReplay child) {}

    /** The stream has nothing more of this process, and that is not because of an exec. */
    default void finished(long process) {}
}

package dev.forensics.replay.engine;

import java.util.stream.Stream;

/** What a group's replay tells whoever drives it. */
public interface ReplayObserver {
    /** Whether what a process writes to the service's stdout and stderr is wanted. */
    default boolean wantsOutputOf(int pid) {
        return false;
    }

    /** The bytes of one such call, which has that place in the order of all output. They cannot be read later. */
    default void wroteOutput(long sequence, int stream, Stream<byte[]> pieces) {}

    /** After such calls, if no thread of the group is inside a write, which would have begun earlier. */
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

package dev.forensics.report.language;

import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.trace.checkpoint.ThreadImage;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Reads one process's runtime. It lives while its module stays mapped, and is asked about moments in any order, so it
 * may keep only what never changes. If it throws, the answer is marked as unreadable.
 *
 * <p>The failure that ended a process is found in three steps. {@link #fatal} is asked at the end. If that gives nothing,
 * the replay goes back to the {@link #fatalSites}, and asks there. Then it goes back through the {@link #throwSites} until
 * {@link #isThrowOf} holds. Where the process was only observed, the first step is all.
 */
public interface RuntimeReader {
    /** How much to read. */
    enum Detail {
        /** Functions, files and lines. It is asked for thousands of times. */
        PLACES,
        /** Also the locals. */
        VALUES
    }

    /** As {@link StackFrame#language} has it. */
    String language();

    /** The file by which the runtime was found. */
    ElfModule module();

    /** The thread's frames merged with the native ones, innermost first. Empty if the native stack is all there is. */
    default Optional<List<StackFrame>> stack(ProcessView view, ThreadImage thread, Detail detail) {
        return Optional.empty();
    }

    /** What the runtime schedules by itself. */
    default List<LanguageTask> tasks(ProcessView view, Detail detail) {
        return List.of();
    }

    /** The threads that wait in the language's own locks. */
    default List<LanguageWait> waits(ProcessView view) {
        return List.of();
    }

    /** The instructions at which something may be thrown. It is asked after every stop, so the set may change. */
    default Set<Long> throwSites(ProcessView view) {
        return Set.of();
    }

    /** For a thread that is about to execute one of the {@link #throwSites}. Empty if it throws nothing. */
    default Optional<Thrown> thrown(ProcessView view, ThreadImage thread, Detail detail) {
        return Optional.empty();
    }

    /** The instructions at which the runtime reports a failure that nothing caught, if it is gone by the end. */
    default Set<Long> fatalSites(ProcessView view) {
        return Set.of();
    }

    /**
     * The failure for which the process ends, with what memory still shows of its throw. The thread is the one that exits
     * with a failure or gets the fatal signal, or else it stands at one of the {@link #fatalSites}.
     */
    default Optional<Thrown> fatal(ProcessView view, ThreadImage thread) {
        return Optional.empty();
    }

    /** The thread for which this one ends the process, where the runtime has a thread of its own do that. */
    default Optional<ThreadImage> requesterOfExit(ProcessView view, ThreadImage thread) {
        return Optional.empty();
    }

    /** Whether a throw, read without values, is the first one of the fatal failure. */
    default boolean isThrowOf(Thrown fatal, Thrown candidate) {
        return !candidate.isRethrow() && candidate.identity() == fatal.identity();
    }

    /** Whether no other failure can be meant by a throw for which {@link #isThrowOf} holds. If not, the search goes on. */
    default boolean isSurelyThrowOf(Thrown fatal, Thrown candidate, boolean isSameThread) {
        return true;
    }

    /** Whether the runtime makes the message only as the process ends, so that a throw has just an outline of it. */
    default boolean makesMessageAtEnd() {
        return false;
    }

    /** The last failure that the runtime printed in this end of the standard error, for when memory has none. */
    default Optional<Failure> printed(String errors) {
        return Optional.empty();
    }

    /** Whether a frame of this language is the runtime's or a library's, so that its caller is rather to blame. */
    default boolean isLibrary(StackFrame frame) {
        return false;
    }
}

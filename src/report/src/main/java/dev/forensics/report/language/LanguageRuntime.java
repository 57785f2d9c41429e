package dev.forensics.report.language;

import dev.forensics.report.process.ProcessView;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.scene.RuntimeCode;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.report.trail.Explanation;
import dev.forensics.report.unwind.StackFrame;
import java.util.Optional;

/** What a report knows of one language. It has no state. */
public interface LanguageRuntime extends RuntimeCode {
    /**
     * Looks for the runtime among the mapped files, whenever those have changed and there is no reader. The runtime may
     * not have started yet, nor even be relocated.
     *
     * @throws UnknownRuntime if it is there, in a version that cannot be read
     */
    default Optional<RuntimeReader> find(ProcessView view) {
        return Optional.empty();
    }

    /** Gives a native frame of this language its language and a readable name. Every native frame comes by. */
    default StackFrame readable(StackFrame frame) {
        return frame;
    }

    /**
     * Explains an abort for which this runtime is responsible, such as one for a failed check.
     *
     * @param abort the link of the abort itself, at which the scene stands
     * @return false if the abort is not one of those
     */
    default boolean explainAbort(CrashScene scene, TrailLink abort, Explanation explanation) {
        return false;
    }

    /** The same from the stack and the memory alone, for an abort that was observed. */
    default boolean explainObservedAbort(CrashScene scene, TrailLink abort, Explanation explanation) {
        return false;
    }
}

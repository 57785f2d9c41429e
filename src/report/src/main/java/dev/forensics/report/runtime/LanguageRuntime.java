package dev.forensics.report.runtime;

import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.scene.RuntimeCode;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.report.trail.Explanation;

/** What a report knows of one language. */
public interface LanguageRuntime extends RuntimeCode {
    /**
     * Explains an abort for which this runtime is responsible, such as one for a failed check or an uncaught exception.
     *
     * @param abort the link of the abort itself, at which the scene stands
     * @return false if the abort is not one of those
     */
    boolean explainAbort(CrashScene scene, TrailLink abort, Explanation explanation);

    /** The same from the stack and the memory alone, for an abort that was observed. */
    default boolean explainObservedAbort(CrashScene scene, TrailLink abort, Explanation explanation) {
        return false;
    }
}

package dev.forensics.report.runtime;

import dev.forensics.linux.glibc.GlibcFiles;
import dev.forensics.linux.glibc.GlibcFunction;
import dev.forensics.report.inference.SceneThread;
import dev.forensics.report.language.LanguageRuntime;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.report.trail.Explanation;
import dev.forensics.report.trail.Overwrite;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.x86.dataflow.StackCanary;
import dev.forensics.x86.dataflow.ValueLocation;
import java.util.Optional;
import java.util.regex.Pattern;

/** C: failed assertions and the stack protector. */
final class CRuntime implements LanguageRuntime {
    private static final Pattern OTHER_LIBRARIES = Pattern.compile("(ld-musl|libgcc_s[.-]).*");
    private static final int MOST_STEPS_TO_CANARY = 40;
    private static final String CANARY = "the canary that guards the return address";
    private static final String NO_CANARY = "The trail cannot be followed: the check of the canary was not found.";

    @Override
    public boolean isLibrary(String name) {
        return GlibcFiles.isLibrary(name)
                || GlibcFiles.isMathLibrary(name)
                || GlibcFiles.isLoader(name)
                || OTHER_LIBRARIES.matcher(name).matches();
    }

    @Override
    public boolean isSource(String path) {
        return path.startsWith("/usr/include/");
    }

    @Override
    public boolean explainAbort(CrashScene scene, TrailLink abort, Explanation explanation) {
        int tid = abort.tid();
        if (backToCaller(scene, abort, GlibcFunction.ASSERTION_FAILURE)) {
            String condition = scene.memory().readQuoted(scene.argument(tid, 0));
            explanation.detail = "the failed assertion " + condition;
            explanation.blame(
                    scene.links().ofCall("assertion", "The assertion " + condition + " fails.", tid),
                    "This line's assertion fails.");
        } else if (backToCaller(scene, abort, GlibcFunction.STACK_CHECK_FAILURE)) {
            explanation.detail = "a smashed stack";
            explainCanary(scene, tid, explanation);
        } else {
            return false;
        }
        return true;
    }

    @Override
    public boolean explainObservedAbort(CrashScene scene, TrailLink abort, Explanation explanation) {
        if (StackFrame.anyCalls(abort.stack(), GlibcFunction.ASSERTION_FAILURE::isNamed)) {
            explanation.detail = "a failed assertion";
            explanation.blame(abort, "This line's assertion fails.");
        } else if (StackFrame.anyCalls(abort.stack(), GlibcFunction.STACK_CHECK_FAILURE::isNamed)) {
            int tid = abort.tid();
            explanation.detail = "a smashed stack";
            StackCanary.findSmashed(new SceneThread(scene, tid), scene.registers(tid))
                    .ifPresentOrElse(
                            canary -> new Overwrite(scene, explanation).explain(tid, canary, CANARY),
                            () -> explanation.end = NO_CANARY);
        } else {
            return false;
        }
        return true;
    }

    /** Goes to the function's entry, if it is one that led to the abort. */
    private static boolean backToCaller(CrashScene scene, TrailLink abort, GlibcFunction function) {
        return StackFrame.anyCalls(abort.stack(), function::isNamed)
                && scene.backToEntry(function.entries(), abort.tid());
    }

    private static void explainCanary(CrashScene scene, int tid, Explanation explanation) {
        for (int step = 0; step < MOST_STEPS_TO_CANARY && scene.stepBackOverBinding(tid); step++) {
            Optional<ValueLocation.InRegister> canary = scene.operation(tid).checkedCanary();
            if (canary.isPresent()) {
                new Overwrite(scene, explanation).explain(tid, canary.get(), CANARY);
                return;
            }
        }
        explanation.end = NO_CANARY;
    }
}

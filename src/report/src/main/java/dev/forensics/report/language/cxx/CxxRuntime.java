package dev.forensics.report.language.cxx;

import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Position;
import dev.forensics.report.language.LanguageRuntime;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.report.trail.Explanation;
import dev.forensics.report.trail.Trail;
import dev.forensics.report.unwind.StackFrame;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** C++: uncaught exceptions and std::terminate. */
public final class CxxRuntime implements LanguageRuntime {
    static final Pattern LIBRARIES = Pattern.compile("lib(stdc\\+\\+|c\\+\\+|c\\+\\+abi)[.-].*");
    private static final Pattern DESTRUCTOR = Pattern.compile("(.*::)?~\\w+[^:]*");

    /** Under noexcept, a stripped runtime shows only the unwinder's call of its personality routine. */
    private static final Pattern TERMINATE =
            Pattern.compile("std::terminate.*|_ZSt9terminatev|__cxxabiv1::__terminate.*|__gxx_personality_v0");

    /** The library is shared, or else linked into the program. */
    @Override
    public Optional<RuntimeReader> find(ProcessView view) {
        return view.modules().stream()
                .filter(module -> isLibrary(module.name()))
                .findFirst()
                .or(() -> view.modules().stream()
                        .filter(module -> module.section(".gcc_except_table").isPresent()
                                && module.address("__cxa_throw").isPresent())
                        .findFirst())
                .map(CxxReader::new);
    }

    @Override
    public boolean isLibrary(String name) {
        return LIBRARIES.matcher(name).matches();
    }

    @Override
    public boolean isDestructor(String function) {
        return DESTRUCTOR.matcher(function).matches();
    }

    /** The runtime catches an exception before it terminates for it, and again to print it. */
    @Override
    public boolean explainAbort(CrashScene scene, TrailLink abort, Explanation explanation) {
        if (!terminates(abort.stack())) {
            return false;
        }
        int tid = abort.tid();
        Position end = scene.position();
        if (scene.backToEntry(List.of("__cxa_begin_catch"), tid) && terminates(scene.stack(tid))) {
            explanation.detail = "an uncaught C++ exception";
            CxxException.ofUnwinder(scene.view(), scene.argument(tid, 0))
                    .ifPresent(exception -> explainThrow(scene, exception.object(), explanation));
        } else {
            scene.seek(end);
            explanation.detail = "a call of std::terminate";
            explanation.blame(abort, "This line makes the C++ runtime terminate the program.");
        }
        return true;
    }

    /** Nothing is unwound for an exception that nobody catches, so its thrower is still on the stack. */
    @Override
    public boolean explainObservedAbort(CrashScene scene, TrailLink abort, Explanation explanation) {
        if (!terminates(abort.stack())) {
            return false;
        }
        boolean throwsHere = StackFrame.anyCalls(abort.stack(), "__cxa_throw"::equals);
        explanation.detail = throwsHere ? "an uncaught C++ exception" : "a call of std::terminate";
        explanation.blame(
                abort,
                throwsHere
                        ? "This line throws the exception that nothing catches."
                        : "This line makes the C++ runtime terminate the program.");
        return true;
    }

    static boolean terminates(List<StackFrame> stack) {
        return StackFrame.anyCalls(stack, TERMINATE.asMatchPredicate());
    }

    private static void explainThrow(CrashScene scene, long object, Explanation explanation) {
        Set<Long> entries = scene.functions(List.of("__cxa_throw", "__cxa_init_primary_exception"));
        while (scene.hasTime() && scene.runTo(Direction.BACKWARD, entries)) {
            int thrower = scene.currentTid();
            if (scene.argument(thrower, 0) == object) {
                String type = new CxxType(scene.view(), scene.argument(thrower, 1)).name();
                explanation.detail = "an uncaught " + type;
                explanation.blame(
                        scene.links().here("throw", "A " + type + " is thrown.", thrower, null),
                        "This line throws the exception that nothing catches.");
                return;
            }
        }
        explanation.end = scene.hasTime()
                ? "The trail leaves the " + (scene.isAtStartOfExact() ? "exact stretch" : "window")
                        + ": the exception was thrown before it."
                : Trail.End.LIMIT.sentence;
    }
}

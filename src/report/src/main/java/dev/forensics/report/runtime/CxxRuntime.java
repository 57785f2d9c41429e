package dev.forensics.report.runtime;

import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Position;
import dev.forensics.report.language.LanguageRuntime;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.report.trail.Explanation;
import dev.forensics.report.trail.Trail;
import dev.forensics.report.unwind.StackFrame;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** C++: uncaught exceptions and std::terminate. */
final class CxxRuntime implements LanguageRuntime {
    private static final Pattern LIBRARIES = Pattern.compile("lib(stdc\\+\\+|c\\+\\+|c\\+\\+abi)[.-].*");
    private static final Pattern DESTRUCTOR = Pattern.compile("(.*::)?~\\w+[^:]*");

    /** Under noexcept, a stripped runtime shows only the unwinder's call of its personality routine. */
    private static final Pattern TERMINATE =
            Pattern.compile("std::terminate.*|__cxxabiv1::__terminate.*|__gxx_personality_v0");

    /** In the Itanium C++ ABI, the thrown object follows the unwinder's header, whose first word says what kind it is. */
    private static final int UNWIND_HEADER_BYTES = 32;

    private static final long GNU_PRIMARY_EXCEPTION = 0x474e5543432b2b00L;

    /** One that was rethrown from an exception_ptr points to the original from this far before its header. */
    private static final int PRIMARY_BEFORE_HEADER = 80;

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
            long header = scene.argument(tid, 0);
            boolean isRethrown = scene.readLong(header) == GNU_PRIMARY_EXCEPTION + 1;
            explanation.detail = "an uncaught C++ exception";
            explainThrow(
                    scene,
                    isRethrown ? scene.readLong(header - PRIMARY_BEFORE_HEADER) : header + UNWIND_HEADER_BYTES,
                    explanation);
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

    private static boolean terminates(List<StackFrame> stack) {
        return StackFrame.anyCalls(stack, TERMINATE.asMatchPredicate());
    }

    private static void explainThrow(CrashScene scene, long object, Explanation explanation) {
        Set<Long> entries = scene.functions(List.of("__cxa_throw", "__cxa_init_primary_exception"));
        while (scene.hasTime() && scene.runTo(Direction.BACKWARD, entries)) {
            int thrower = scene.currentTid();
            if (scene.argument(thrower, 0) == object) {
                String type = typeName(scene, scene.argument(thrower, 1));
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

    /** Of a std::type_info. A star marks a type that is local to its file. */
    private static String typeName(CrashScene scene, long typeInfo) {
        String mangled = new String(scene.readText(scene.readLong(typeInfo + Long.BYTES)), StandardCharsets.UTF_8)
                .replaceFirst("^\\*", "");
        return scene.demangleType(mangled).orElse(mangled);
    }
}

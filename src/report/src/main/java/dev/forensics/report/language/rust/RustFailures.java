package dev.forensics.report.language.rust;

import dev.forensics.report.language.Failure;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.language.Thrown;
import dev.forensics.report.process.NativeStack;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.cpu.CallingConvention;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Makes a failure of a panic, with a stack that begins at the panic's location. */
record RustFailures(RustStacks stacks) {
    private static final String TYPE = "panic";

    /** The frame for a location that no debug data gives a function. */
    private static final String UNNAMED = "<panic>";

    /** The library ends the process with these when another panic reaches a frame that cannot unwind. */
    private static final Set<String> CONSEQUENCES =
            Set.of("panic in a function that cannot unwind", "panic in a destructor during cleanup");

    private static final Pattern MACHINERY =
            Pattern.compile("(std|core)::(panicking|panic|rt)::(begin_)?(rust_)?panic.*"
                    + "|.*(resume_unwind|rust_begin_unwind|__rust_end_short_backtrace).*|core::panicking::.*");
    private static final Pattern PRINTED = Pattern.compile(
            "thread 'main'(?: \\(\\d+\\))? panicked at (?:'(?<old>.*?)', )?(?<file>[^\\s']+):(?<line>\\d{1,9}):\\d+"
                    + "(?::\n(?<new>.*?))?\n(?:note: run with [^\n]*\n|stack backtrace:\n.*)?",
            Pattern.DOTALL);
    private static final int ADDRESS_BITS = 47;
    private static final int MOST_LIBRARY_FRAMES = 40;

    /** For a thread that is about to hand an exception to the unwinder. */
    Optional<Thrown> raised(ProcessView view, ThreadImage thread, RuntimeReader.Detail detail) {
        RustPanic panic = new RustPanic(view);
        return panic.ofException(CallingConvention.argument(thread.registers(), 0))
                .map(payload -> {
                    NativeStack stack = stacks.unwind(view, thread);
                    List<RustStacks.Level> levels = stacks.levels(view, stack);
                    boolean resumes = levels.stream()
                            .limit(MOST_LIBRARY_FRAMES)
                            .takeWhile(level -> !isOwn(level.frame()))
                            .anyMatch(level -> level.frame().calls(name -> name.endsWith("::resume_unwind")));
                    Optional<RustPanic.HookArgument> hook = resumes ? Optional.empty() : panic.onStack(stack.frames());
                    return thrown(thread, payload, hook.map(RustPanic.HookArgument::location), levels, detail);
                });
    }

    /** For a thread that is about to abort, or has. Nothing was unwound, so the hook's argument is still there. */
    Optional<Thrown> aborted(ProcessView view, ThreadImage thread, RuntimeReader.Detail detail) {
        NativeStack stack = stacks.unwind(view, thread);
        RustPanic panic = new RustPanic(view);
        boolean endsEarly =
                !stack.isComplete() && stack.frames().size() < MOST_LIBRARY_FRAMES && stacks.isRust(view, stack.last());
        return panic.onStack(stack.frames())
                .or(() -> endsEarly ? panic.above(stack.frames().size() - 1, stack.last()) : Optional.empty())
                .filter(hook -> view.describe(stack.frames().get(hook.level())).stream()
                        .anyMatch(frame -> frame.function() == null || frame.calls(name -> name.contains("panic"))))
                .map(hook -> thrown(
                        thread, hook.payload(), Optional.of(hook.location()), stacks.levels(view, stack), detail));
    }

    private Thrown thrown(
            ThreadImage thread,
            RustPanic.Payload payload,
            Optional<RustPanic.Location> location,
            List<RustStacks.Level> levels,
            RuntimeReader.Detail detail) {
        return new Thrown(
                failure(payload.message(), stacks.describe(fromLocation(levels, location), detail)),
                (long) thread.tid() << ADDRESS_BITS | payload.address(),
                location.isEmpty(),
                detail == RuntimeReader.Detail.VALUES
                        ? HyperConnection.in(levels).orElse(null)
                        : null);
    }

    /** An identity is the thread and the payload, which stays where it is when it is thrown again by any thread. */
    static boolean isThrowOf(Thrown fatal, Thrown candidate) {
        long difference = fatal.identity() ^ candidate.identity();
        if (CONSEQUENCES.contains(fatal.failure().message())) {
            return difference >>> ADDRESS_BITS == 0
                    && !CONSEQUENCES.contains(candidate.failure().message());
        }
        return !candidate.isRethrow()
                && difference << (Long.SIZE - ADDRESS_BITS) == 0
                && candidate.failure().message().equals(fatal.failure().message());
    }

    /** A function such as {@code unwrap} passes on its caller's location, so its frame is left out with the library's. */
    private static List<RustStacks.Level> fromLocation(
            List<RustStacks.Level> levels, Optional<RustPanic.Location> location) {
        int near = Math.min(levels.size(), MOST_LIBRARY_FRAMES);
        int own = IntStream.range(0, near)
                .filter(i -> isOwn(levels.get(i).frame()))
                .findFirst()
                .orElse(near);
        int first = 1
                + IntStream.range(0, own)
                        .filter(i -> levels.get(i).frame().calls(MACHINERY.asMatchPredicate()))
                        .max()
                        .orElse(-1);
        List<RustStacks.Level> rest = new ArrayList<>(levels.subList(first, levels.size()));
        location.ifPresent(place -> IntStream.range(0, near - first)
                .filter(i -> isAt(rest.get(i).frame(), place))
                .findFirst()
                .ifPresentOrElse(
                        i -> rest.subList(0, i).clear(),
                        () -> rest.add(0, new RustStacks.Level(frameAt(place), List::of))));
        return rest;
    }

    private static boolean isOwn(StackFrame frame) {
        return frame.inLanguage(RustRuntime.LANGUAGE) && !RustRuntime.isStandard(frame);
    }

    private static boolean isAt(StackFrame frame, RustPanic.Location place) {
        String file = frame.file();
        return file != null
                && file.endsWith(place.file())
                && Integer.valueOf(place.line()).equals(frame.line());
    }

    private static StackFrame frameAt(RustPanic.Location place) {
        return StackFrame.of(RustRuntime.LANGUAGE, UNNAMED, place.file(), place.line());
    }

    /** The main thread's panic has been unwound and dropped by the time that the process exits. */
    static Optional<Failure> printed(String errors) {
        Matcher last = PRINTED.matcher(errors.substring(Math.max(0, errors.lastIndexOf("thread 'main'"))));
        if (!last.matches()) {
            return Optional.empty();
        }
        return Optional.of(failure(
                Optional.ofNullable(last.group("old"))
                        .or(() -> Optional.ofNullable(last.group("new")))
                        .orElse(""),
                List.of(frameAt(new RustPanic.Location(last.group("file"), Integer.parseInt(last.group("line")))))));
    }

    private static Failure failure(String message, List<StackFrame> stack) {
        return new Failure(RustRuntime.LANGUAGE, TYPE, message, List.of(), stack);
    }
}

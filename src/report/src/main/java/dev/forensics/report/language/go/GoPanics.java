package dev.forensics.report.language.go;

import dev.forensics.report.language.Failure;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.language.Thrown;
import dev.forensics.report.language.dwarf.ValueText;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.cpu.FrameRegisters;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The panics and the fatal error that a thread is in the middle of. Each has a frame, and the latest is innermost. */
final class GoPanics {
    private static final String PANIC = "runtime.gopanic";
    private static final List<String> FATAL_ERRORS = List.of("runtime.throw", "runtime.fatal");

    /** @param level of its frame */
    private record Panic(int level, long type, long data, Failure failure) {
        boolean repeats(Panic earlier) {
            return type == earlier.type && data == earlier.data;
        }
    }

    private final GoScheduler scheduler;
    private final ProcessView view;
    private final List<GoFrame> frames;
    private final long goroutine;

    GoPanics(GoScheduler scheduler, ThreadImage thread) {
        this.scheduler = scheduler;
        view = scheduler.view();
        frames = GoWalk.ofThread(scheduler, thread);
        long record = scheduler.recordOf(thread);
        goroutine = record == 0 ? 0 : scheduler.word(record, "m.curg");
    }

    /** The two words of the argument are still in their registers there. */
    static Set<Long> sites(GoTable table) {
        return Stream.concat(Stream.of(PANIC), FATAL_ERRORS.stream())
                .flatMap(name -> table.function(name).stream())
                .map(GoFunction::afterStackCheck)
                .collect(Collectors.toSet());
    }

    /** A value that was recovered and thrown again counts as the first panic with it. */
    Optional<Thrown> latest(RuntimeReader.Detail detail) {
        List<Panic> panics = panics();
        if (panics.isEmpty()) {
            return Optional.empty();
        }
        List<Panic> distinct = IntStream.range(0, panics.size())
                .filter(i -> i + 1 == panics.size() || !panics.get(i).repeats(panics.get(i + 1)))
                .mapToObj(panics::get)
                .toList();
        Panic first = distinct.get(0);
        List<Failure> causes = new ArrayList<>(first.failure.causes());
        distinct.stream().skip(1).limit(Failure.MOST_CAUSES).forEach(earlier -> {
            causes.add(with(earlier, List.of(), RuntimeReader.Detail.PLACES));
            causes.addAll(earlier.failure.causes());
        });
        return Optional.of(new Thrown(
                with(first, causes, detail),
                identity(first),
                isAtSite() && first.level != panics.get(0).level,
                detail == RuntimeReader.Detail.VALUES && goroutine != 0
                        ? new GoConnections(scheduler)
                                .servedBy(goroutine, frames)
                                .orElse(null)
                        : null));
    }

    private boolean isAtSite() {
        return frames.get(0) instanceof GoFrame.Compiled frame
                && frame.pc() == frame.function().afterStackCheck();
    }

    /** A stack can move, so a frame is known by its goroutine and its depth. */
    private long identity(Panic panic) {
        long base = ((GoFrame.Compiled) frames.get(panic.level)).base();
        return scheduler.isOnStack(goroutine, base)
                ? scheduler.id(goroutine) << Integer.SIZE | (scheduler.stackEnd(goroutine) - base)
                : base;
    }

    /** The stack begins where the runtime was called, as Go prints it. */
    private Failure with(Panic panic, List<Failure> causes, RuntimeReader.Detail detail) {
        List<StackFrame> whole = new GoStacks(scheduler, detail).describe(framesOf(panic));
        List<StackFrame> outside = whole.stream()
                .dropWhile(frame -> frame.calls(GoStacks::isRuntime) || frame.calls(GoPanics::isLentByRuntime))
                .toList();
        Failure failure = panic.failure;
        return new Failure(
                failure.language(), failure.type(), failure.message(), causes, outside.isEmpty() ? whole : outside);
    }

    /** The scheduler only notices that nothing can run. What the program waits for shows in its first goroutine. */
    private List<GoFrame> framesOf(Panic panic) {
        return Stream.of(panic)
                .filter(each -> each.failure.message().startsWith("all goroutines are asleep"))
                .flatMap(each -> scheduler.goroutines().stream())
                .findFirst()
                .map(first -> GoWalk.ofGoroutine(scheduler, first))
                .orElse(frames.subList(panic.level, frames.size()));
    }

    /** Such as {@code sync.fatal}, which the runtime defines for that package. */
    private static boolean isLentByRuntime(String function) {
        return function.matches("(internal/)?sync\\.(fatal|throw|runtime_\\w+)");
    }

    private List<Panic> panics() {
        List<Long> records =
                goroutine == 0 ? List.of() : scheduler.chain(scheduler.word(goroutine, "g._panic"), "_panic.link");
        List<Panic> panics = new ArrayList<>();
        for (int level = 0; level < frames.size(); level++) {
            if (frames.get(level) instanceof GoFrame.Compiled frame) {
                if (frame.is(PANIC)) {
                    panics.add(panicOf(frame, level, records));
                } else if (FATAL_ERRORS.contains(frame.function().name)) {
                    panics.add(fatalErrorOf(frame, level));
                }
            }
        }
        return panics;
    }

    /**
     * A panic's record lies in its frame. Before the process ends, the runtime replaces an error there by what its
     * {@code Error} method returned, and then only the frame's argument has the value itself.
     */
    private Panic panicOf(GoFrame.Compiled frame, int level, List<Long> records) {
        FrameRegisters registers = level == 0 && isAtSite() ? frame.context() : null;
        if (registers != null) {
            return panicWith(level, registers.get(FrameRegisters.RAX), registers.get(FrameRegisters.RBX));
        }
        Optional<Panic> noted = records.stream()
                .filter(record -> record >= frame.sp() && record < frame.base())
                .findFirst()
                .map(record -> record + scheduler.program().offset(view, "_panic.arg"))
                .map(value -> panicWith(level, view.readLong(value), view.readLong(value + Long.BYTES)));
        Panic passed = panicWith(level, view.readLong(frame.base()), view.readLong(frame.base() + Long.BYTES));
        if (noted.isEmpty() || noted.get().repeats(passed)) {
            return passed;
        }
        Failure printed = noted.get().failure;
        Failure value = passed.failure;
        return printed.type().equals(GoErrors.PLAIN)
                        && ReflectedType.at(scheduler.table(), view, passed.type)
                                .isPresent()
                ? new Panic(
                        level,
                        passed.type,
                        passed.data,
                        new Failure(value.language(), value.type(), printed.message(), value.causes(), List.of()))
                : noted.get();
    }

    private Panic panicWith(int level, long type, long data) {
        return new Panic(
                level,
                type,
                data,
                GoValue.ofAny(scheduler.table(), view, type, data)
                        .map(GoErrors::failureOf)
                        .orElseGet(() -> failure(GoErrors.PLAIN, type == 0 ? "nil" : ValueText.unreadable(data))));
    }

    /** After its start, the function keeps the message only in the closure that prints it. */
    private Panic fatalErrorOf(GoFrame.Compiled frame, int level) {
        FrameRegisters registers = level == 0 && isAtSite() ? frame.context() : null;
        long text = registers == null ? 0 : registers.get(FrameRegisters.RAX);
        long length = registers == null ? 0 : registers.get(FrameRegisters.RBX);
        Optional<GoFunction> printer = scheduler.table().function(frame.function().name + ".func1");
        for (long at = frame.sp();
                registers == null && printer.isPresent() && at < frame.localsEnd();
                at += Long.BYTES) {
            // A newer runtime also passes it the goroutine's panic.
            for (int skipped = 0; skipped < 2 && text == 0 && view.readLong(at) == printer.get().entry; skipped++) {
                long candidate = view.readLong(at + (1L + skipped) * Long.BYTES);
                length = view.readLong(at + (2L + skipped) * Long.BYTES);
                text = length > 0 && length < 1 << 16 && view.isMapped(candidate) ? candidate : 0;
            }
        }
        return new Panic(
                level,
                -1,
                text,
                failure("fatal error", new ValueText(view).text(text, length).orElse("")));
    }

    private static Failure failure(String type, String message) {
        return new Failure(GoRuntime.LANGUAGE, type, message, List.of(), List.of());
    }
}

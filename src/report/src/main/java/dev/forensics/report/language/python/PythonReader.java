package dev.forensics.report.language.python;

import dev.forensics.linux.glibc.GlibcFiles;
import dev.forensics.report.language.Failure;
import dev.forensics.report.language.LanguageTask;
import dev.forensics.report.language.LanguageWait;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.language.Thrown;
import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.NativeStack;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.cpu.CallingConvention;
import dev.forensics.x86.cpu.FrameRegisters;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Reads the threads and the exceptions of one CPython. */
record PythonReader(ElfModule module, PythonLayout layout) implements RuntimeReader {
    private static final Pattern LIBRARY_SOURCE =
            Pattern.compile("^<frozen |/(site|dist)-packages/|/lib(64)?/python3\\.\\d+/");

    /** The exception is still set on entry of each. Which of them survive inlining and stripping differs. */
    private static final List<String> REPORTERS = List.of(
            "_Py_HandleSystemExit",
            "handle_system_exit",
            "PyErr_Print",
            "PyErr_PrintEx",
            "_PyErr_Print",
            "_PyErr_PrintEx");

    /** A deep recursion has no more to tell. */
    private static final int FRAMES_WITH_VALUES = 100;

    @Override
    public String language() {
        return PythonRuntime.LANGUAGE;
    }

    private PythonHeap heapOf(ProcessView view) {
        return new PythonHeap(view, module, layout);
    }

    @Override
    public Optional<List<StackFrame>> stack(ProcessView view, ThreadImage thread, Detail detail) {
        return PythonThread.running(heapOf(view), thread)
                .map(state -> merge(view, view.unwind(thread), state.loops(), detail));
    }

    /** The interpreter's own native frames are left out, but for those in which the innermost Python frame waits. */
    private List<StackFrame> merge(
            ProcessView view, NativeStack machine, List<PythonThread.Loop> loops, Detail detail) {
        List<StackFrame> merged = new ArrayList<>();
        List<FrameRegisters> frames = machine.frames();
        int placed = 0;
        for (int depth = 0; depth < frames.size(); depth++) {
            FrameRegisters frame = frames.get(depth);
            long end = depth + 1 < frames.size() && !view.isSignalFrame(frame)
                    ? frames.get(depth + 1).sp()
                    : 0;
            while (placed < loops.size()
                    && loops.get(placed).anchor() >= frame.sp()
                    && loops.get(placed).anchor() < end) {
                addLoop(merged, loops.get(placed++), detail);
            }
            if (placed == 0 || !view.moduleAt(frame.instruction()).equals(Optional.of(module))) {
                merged.addAll(view.describe(frame));
            }
        }
        if (!machine.isComplete()) {
            merged.add(StackFrame.unreadable(StackFrame.NATIVE, "no unwind table leads further"));
        }
        loops.stream().skip(placed).forEach(loop -> addLoop(merged, loop, detail));
        return merged;
    }

    private void addLoop(List<StackFrame> stack, PythonThread.Loop loop, Detail detail) {
        loop.frames()
                .forEach(
                        frame -> stack.add(frame.describe(stack.size() < FRAMES_WITH_VALUES ? detail : Detail.PLACES)));
        if (!loop.isReadable()) {
            stack.add(StackFrame.unreadable(language(), "the interpreter's frames do not add up here"));
        }
    }

    @Override
    public List<LanguageTask> tasks(ProcessView view, Detail detail) {
        return new AsyncioTasks(heapOf(view)).waiting(detail);
    }

    @Override
    public List<LanguageWait> waits(ProcessView view) {
        return new PythonWaits(heapOf(view)).all();
    }

    @Override
    public Set<Long> throwSites(ProcessView view) {
        return module.address("PyTraceBack_Here").map(Set::of).orElse(Set.of());
    }

    @Override
    public Optional<Thrown> thrown(ProcessView view, ThreadImage thread, Detail detail) {
        return PythonThread.of(heapOf(view), thread)
                .flatMap(state -> state.raised().map(exception -> thrown(state, thread, exception, detail)).stream())
                .findFirst();
    }

    private Thrown thrown(PythonThread state, ThreadImage thread, PythonException exception, Detail detail) {
        PythonHeap heap = state.heap();
        long frameObject = CallingConvention.argument(thread.registers(), 0);
        PythonFrame entered = PythonFrame.ofObject(heap, frameObject);
        boolean isRethrow = exception.traceback() != 0;
        List<PythonThread.Loop> loops = isRethrow && detail == Detail.PLACES ? List.of() : state.loops();
        List<StackFrame> stack = new ArrayList<>();
        // Cython makes up a frame for each of its functions.
        if (loops.isEmpty() || !loops.get(0).frames().contains(entered)) {
            stack.add(entered.describe(Detail.PLACES));
        }
        if (detail == Detail.PLACES) {
            loops.forEach(loop -> addLoop(stack, loop, detail));
        } else {
            merge(heap.view(), heap.view().unwind(thread), loops, detail).stream()
                    .dropWhile(frame -> frame.inLanguage(StackFrame.NATIVE))
                    .forEach(stack::add);
        }
        return new Thrown(
                exception.describe(stack, detail),
                isRethrow ? 0 : exception.identityAt(frameObject, entered.instruction()),
                isRethrow,
                detail == Detail.PLACES
                        ? null
                        : new AsyncioTasks(heap).connectionOf(state.frames()).orElse(null));
    }

    /** An exception that nothing catches is freed with the interpreter. While that lives, none has ended the program. */
    @Override
    public Set<Long> fatalSites(ProcessView view) {
        return PythonThread.all(heapOf(view)).isEmpty() ? reporters() : Set.of();
    }

    private Set<Long> reporters() {
        return REPORTERS.stream().flatMap(name -> module.address(name).stream()).collect(Collectors.toSet());
    }

    @Override
    public Optional<Thrown> fatal(ProcessView view, ThreadImage thread) {
        PythonHeap heap = heapOf(view);
        Optional<PythonException> exception =
                reporters().contains(thread.registers().pc())
                        ? PythonThread.of(heap, thread)
                                .flatMap(state -> state.raised().stream())
                                .findFirst()
                        : PythonThread.running(heap, thread)
                                .filter(state -> isEndedByPythonCode(view, thread, state))
                                .flatMap(state -> state.handled().or(() -> givenToHook(state)));
        return exception
                .map(PythonException::withoutExit)
                .map(found ->
                        new Thrown(found.describe(found.stack(Detail.VALUES), Detail.VALUES), found.identity(), false));
    }

    /** An extension that aborts has its own reason, whatever exception is being handled. */
    private boolean isEndedByPythonCode(ProcessView view, ThreadImage thread, PythonThread state) {
        long anchor = state.loops().get(0).anchor();
        return view.unwind(thread).frames().stream()
                .takeWhile(frame -> frame.sp() <= anchor)
                .flatMap(frame -> view.moduleAt(frame.instruction()).stream())
                .allMatch(each -> each.equals(module) || GlibcFiles.isLibrary(each.name()));
    }

    /** A hook for uncaught exceptions runs outside any {@code except} block, and no Python code has called it. */
    private static Optional<PythonException> givenToHook(PythonThread state) {
        List<PythonFrame> frames = state.frames();
        return frames.stream()
                .skip(Math.max(0, frames.size() - 1))
                .filter(frame -> frame.code().isFunction())
                .flatMap(PythonFrame::variables)
                .flatMap(variable -> PythonException.of(state.heap(), variable.value()).stream())
                .filter(exception -> exception.traceback() != 0)
                .findFirst();
    }

    @Override
    public boolean isThrowOf(Thrown fatal, Thrown candidate) {
        return !candidate.isRethrow() && PythonException.isSame(fatal.identity(), candidate.identity());
    }

    @Override
    public Optional<Failure> printed(String errors) {
        return PythonTraceback.lastIn(errors);
    }

    @Override
    public boolean isLibrary(StackFrame frame) {
        return frame.file() != null && LIBRARY_SOURCE.matcher(frame.file()).find();
    }
}

package dev.forensics.report.language.cxx;

import dev.forensics.report.language.Failure;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.language.Thrown;
import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.cpu.CallingConvention;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Reads one process's C++ exceptions. Every kind of throw goes through the unwinder's one entry. */
final class CxxReader implements RuntimeReader {
    private static final Pattern THROW = Pattern.compile(
            "__cxa_(re)?throw.*|__cxxabiv1::__cxa_(re)?throw.*|std::rethrow_exception.*|_ZSt17rethrow_exception.*"
                    + "|std::__throw_.*|std::throw_with_nested.*");
    private static final int THREAD_LOCAL_BYTES = 64 << 10;
    private static final int NEAR = 16;

    private final ElfModule module;
    private final Map<String, String> typeNames = new HashMap<>();

    CxxReader(ElfModule module) {
        this.module = module;
    }

    @Override
    public String language() {
        return StackFrame.NATIVE;
    }

    @Override
    public ElfModule module() {
        return module;
    }

    @Override
    public Set<Long> throwSites(ProcessView view) {
        return view.functions("_Unwind_RaiseException");
    }

    @Override
    public Optional<Thrown> thrown(ProcessView view, ThreadImage thread, Detail detail) {
        return CxxException.ofUnwinder(view, CallingConvention.argument(thread.registers(), 0))
                .map(exception -> thrown(exception, view.describe(view.unwind(thread)), exception.wasCaught()));
    }

    /** The runtime catches an exception before it terminates for it, and a thread-local variable lists those caught. */
    @Override
    public Optional<Thrown> fatal(ProcessView view, ThreadImage thread) {
        List<StackFrame> stack = view.describe(view.unwind(thread));
        if (!CxxRuntime.terminates(stack)) {
            return Optional.empty();
        }
        long locals = thread.registers().threadPointer();
        return LongStream.iterate(
                        locals - Long.BYTES,
                        at -> at > locals - THREAD_LOCAL_BYTES && view.isMapped(at),
                        at -> at - Long.BYTES)
                .map(at -> view.readLong(at) + CxxException.UNWINDER_AT)
                .filter(unwinder -> view.isMapped(unwinder) && CxxException.isHandled(view, unwinder))
                .mapToObj(unwinder -> CxxException.ofUnwinder(view, unwinder))
                .flatMap(Optional::stream)
                .findFirst()
                .map(exception -> thrown(exception, stack, false));
    }

    private Thrown thrown(CxxException exception, List<StackFrame> stack, boolean isRethrow) {
        List<Failure> causes = Stream.iterate(
                        exception.cause(), Optional::isPresent, cause -> cause.flatMap(CxxException::cause))
                .limit(Failure.MOST_CAUSES)
                .flatMap(Optional::stream)
                .map(cause -> failure(cause, List.of(), List.of()))
                .toList();
        int thrower = 1
                + IntStream.range(0, Math.min(stack.size(), NEAR))
                        .filter(level -> stack.get(level).calls(THROW.asMatchPredicate()))
                        .max()
                        .orElse(-1);
        return new Thrown(
                failure(exception, causes, stack.subList(thrower, stack.size())), exception.object(), isRethrow);
    }

    private Failure failure(CxxException exception, List<Failure> causes, List<StackFrame> stack) {
        String type = typeNames.computeIfAbsent(
                exception.type().mangled(), mangled -> exception.type().name());
        return new Failure(StackFrame.NATIVE, type, exception.message(), causes, stack);
    }

    @Override
    public boolean isLibrary(StackFrame frame) {
        return frame.moduleName()
                        .filter(CxxRuntime.LIBRARIES.asMatchPredicate())
                        .isPresent()
                || Objects.requireNonNullElse(frame.file(), "").startsWith("/usr/include/");
    }
}

package dev.forensics.report.language.rust;

import dev.forensics.report.language.Failure;
import dev.forensics.report.language.LanguageWait;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.language.Thrown;
import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.NativeStack;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ThreadImage;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Reads the Rust code in one process, which may be in several of its files. */
final class RustReader implements RuntimeReader {
    private static final String RAISE = "_Unwind_RaiseException";

    /** What a process exits with when its main thread has panicked. */
    private static final int PANIC_STATUS = 101;

    private final ElfModule module;
    private final RustStacks stacks = new RustStacks();
    private final RustFailures failures = new RustFailures(stacks);

    RustReader(ElfModule module) {
        this.module = module;
    }

    @Override
    public String language() {
        return RustRuntime.LANGUAGE;
    }

    @Override
    public ElfModule module() {
        return module;
    }

    @Override
    public Optional<List<StackFrame>> stack(ProcessView view, ThreadImage thread, Detail detail) {
        NativeStack stack = stacks.unwind(view, thread);
        return stack.frames().stream().anyMatch(frame -> stacks.isRust(view, frame))
                ? Optional.of(stacks.describe(stacks.levels(view, stack), detail))
                : Optional.empty();
    }

    @Override
    public List<LanguageWait> waits(ProcessView view) {
        return RustWaits.of(view, stacks);
    }

    @Override
    public Set<Long> throwSites(ProcessView view) {
        Set<Long> sites = new HashSet<>(view.functions(RAISE));
        sites.addAll(view.functions("abort"));
        return sites;
    }

    @Override
    public Optional<Thrown> thrown(ProcessView view, ThreadImage thread, Detail detail) {
        return isRaising(view, thread) ? failures.raised(view, thread, detail) : failures.aborted(view, thread, detail);
    }

    private static boolean isMain(ProcessView view, ThreadImage thread) {
        return view.mappingAt(thread.registers().stackPointer())
                .filter(stack -> stack.kind() == Mapping.Kind.STACK)
                .isPresent();
    }

    private static boolean isRaising(ProcessView view, ThreadImage thread) {
        return view.functions(RAISE).contains(thread.registers().pc());
    }

    @Override
    public Set<Long> fatalSites(ProcessView view) {
        boolean hasPanicked = view.threads().stream()
                .anyMatch(thread -> isMain(view, thread) && thread.registers().callArgument(0) == PANIC_STATUS);
        return hasPanicked ? view.functions(RAISE) : Set.of();
    }

    @Override
    public Optional<Thrown> fatal(ProcessView view, ThreadImage thread) {
        // Another thread's panic ends only that thread, unless it aborts.
        return isMain(view, thread) || !isRaising(view, thread)
                ? thrown(view, thread, Detail.VALUES)
                : Optional.empty();
    }

    @Override
    public boolean isThrowOf(Thrown fatal, Thrown candidate) {
        return RustFailures.isThrowOf(fatal, candidate);
    }

    @Override
    public Optional<Failure> printed(String errors) {
        return RustFailures.printed(errors);
    }

    @Override
    public boolean isLibrary(StackFrame frame) {
        String file = frame.file();
        return RustRuntime.isStandard(frame) || (file != null && file.matches(".*(cargo/(registry|git)|/vendor)/.*"));
    }
}

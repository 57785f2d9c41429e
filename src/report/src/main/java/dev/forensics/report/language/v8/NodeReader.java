package dev.forensics.report.language.v8;

import dev.forensics.linux.elf.ElfSymbol;
import dev.forensics.report.language.Failure;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.language.Thrown;
import dev.forensics.report.language.v8.V8Stack.Level;
import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.cpu.CallingConvention;
import dev.forensics.x86.cpu.FrameRegisters;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads one Node process. Each worker is a thread with a heap of its own, and needs nothing special. */
final class NodeReader implements RuntimeReader {
    /** Every throw of JavaScript or C++ comes by here, but not what a {@code finally} or an {@code await} passes on. */
    private static final List<String> THROWS = List.of(
            "_ZN2v88internal7Isolate13ThrowInternalENS0_6ObjectEPNS0_15MessageLocationE",
            "_ZN2v88internal7Isolate5ThrowENS0_6TaggedINS0_6ObjectEEEPNS0_15MessageLocationE");

    /** Among other things, V8 tells Node here of a rejected promise that has no handler yet. */
    private static final String REJECTION = "_ZN2v88internal7Isolate19ReportPromiseRejectE";

    private static final int WITHOUT_HANDLER = 0;
    private static final Set<String> REJECTORS = Set.of("PromiseReject", "PromiseCapabilityDefaultReject");

    private final ElfModule module;
    private final V8Layout layout;
    private final Set<Long> throwSites;
    private final Set<Long> rejectionSites;
    private @Nullable Builtins builtins;

    NodeReader(ElfModule module, V8Layout layout) {
        this.module = module;
        this.layout = layout;
        rejectionSites = module.symbols()
                .filter(symbol ->
                        symbol.name().startsWith(REJECTION) && !symbol.name().contains("."))
                .map(ElfSymbol::address)
                .collect(Collectors.toSet());
        throwSites = new HashSet<>(rejectionSites);
        THROWS.forEach(name -> module.address(name).ifPresent(throwSites::add));
    }

    @Override
    public String language() {
        return JsFrame.LANGUAGE;
    }

    @Override
    public ElfModule module() {
        return module;
    }

    /** None before V8 has started. */
    private List<Level> walk(V8Heap heap, ThreadImage thread) {
        if (builtins == null) {
            builtins = Builtins.read(heap.view, module, layout).orElse(null);
        }
        return builtins == null ? List.of() : V8Stack.walk(heap, builtins, FrameRegisters.of(thread.registers()));
    }

    @Override
    public Optional<List<StackFrame>> stack(ProcessView view, ThreadImage thread, Detail detail) {
        List<Level> levels = walk(new V8Heap(view, layout), thread);
        if (levels.stream().noneMatch(level -> level instanceof Level.Call || level instanceof Level.Stub)) {
            return Optional.empty();
        }
        List<StackFrame> frames = new ArrayList<>();
        for (Level level : levels) {
            if (level instanceof Level.Native frame) {
                frames.addAll(view.describe(frame.registers()));
            } else if (level instanceof Level.Call call && call.frame().isShown()) {
                frames.add(call.frame().describe(detail == Detail.VALUES));
            } else if (level instanceof Level.Stub stub && frames.isEmpty()) {
                frames.add(StackFrame.of(StackFrame.NATIVE, "Builtins_" + stub.name(), null, 0)
                        .withPc(stub.pc()));
            } else if (level instanceof Level.Unreadable mark) {
                frames.add(StackFrame.unreadable(mark.language(), mark.why()));
            }
        }
        return Optional.of(frames);
    }

    @Override
    public Set<Long> throwSites(ProcessView view) {
        return throwSites;
    }

    @Override
    public Optional<Thrown> thrown(ProcessView view, ThreadImage thread, Detail detail) {
        V8Heap heap = new V8Heap(view, layout);
        long value = CallingConvention.argument(thread.registers(), 1);
        List<Level> levels;
        if (!rejectionSites.contains(thread.registers().pc())) {
            levels = walk(heap, thread);
        } else if ((int) CallingConvention.argument(thread.registers(), 3) == WITHOUT_HANDLER) {
            value = view.readLong(CallingConvention.argument(thread.registers(), 2));
            levels = fromCallOfReject(walk(heap, thread));
        } else {
            return Optional.empty();
        }
        // V8 ends a worker by throwing a value that no program sees.
        return levels.isEmpty() || !heap.isReadable(value) || JsValues.isAbsent(heap, value)
                ? Optional.empty()
                : Optional.of(new JsThrow(new JsObject(heap, value), levels).describe(detail == Detail.VALUES));
    }

    /** A program's own {@code reject} counts as a throw. V8's only passes one on, and gives no levels. */
    private static List<Level> fromCallOfReject(List<Level> levels) {
        boolean isInReject = false;
        for (int index = 0; index < levels.size(); index++) {
            Level level = levels.get(index);
            if (level instanceof Level.Call call
                    && call.frame().function().script().isPresent()) {
                return isInReject ? levels.subList(index, levels.size()) : List.of();
            } else if (level instanceof Level.Stub stub && !stub.name().startsWith("Interpreter")) {
                isInReject = REJECTORS.contains(stub.name());
            }
        }
        return List.of();
    }

    /** A handler of {@code uncaughtException} may write its log first, and exit from a later callback. */
    @Override
    public Set<Long> fatalSites(ProcessView view) {
        return module.address(FatalError.TRIGGER).map(Set::of).orElse(Set.of());
    }

    @Override
    public Optional<Thrown> fatal(ProcessView view, ThreadImage thread) {
        V8Heap heap = new V8Heap(view, layout);
        FatalError error = new FatalError(heap, module, walk(heap, thread));
        return fatalSites(view).contains(thread.registers().pc())
                ? error.atTrigger(CallingConvention.argument(thread.registers(), 1))
                : error.read();
    }

    /** The collector may have moved the error since its throw, or a handler may have changed its message. */
    @Override
    public boolean isThrowOf(Thrown fatal, Thrown candidate) {
        boolean looksTheSame =
                candidate.failure().message().equals(fatal.failure().message())
                        && (fatal.descriptor() == null
                                || candidate.descriptor() == null
                                || fatal.descriptor().equals(candidate.descriptor()));
        return !candidate.isRethrow()
                && (candidate.identity() == fatal.identity()
                        || (looksTheSame
                                && candidate
                                        .failure()
                                        .type()
                                        .equals(fatal.failure().type())));
    }

    @Override
    public Optional<Failure> printed(String errors) {
        return ErrorStackText.printed(errors);
    }

    @Override
    public boolean isLibrary(StackFrame frame) {
        String file = frame.file();
        return file == null
                || file.startsWith("node:")
                || file.contains("/node_modules/")
                || file.startsWith("/usr/share/nodejs/");
    }
}

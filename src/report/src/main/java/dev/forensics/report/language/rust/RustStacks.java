package dev.forensics.report.language.rust;

import dev.forensics.debug.events.Quoting;
import dev.forensics.linux.elf.ElfSymbol;
import dev.forensics.linux.elf.FrameRule;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.language.dwarf.DebugEntry;
import dev.forensics.report.language.dwarf.DebugInfo;
import dev.forensics.report.language.dwarf.DwarfAttribute;
import dev.forensics.report.language.dwarf.DwarfTag;
import dev.forensics.report.language.dwarf.FrameVariables;
import dev.forensics.report.language.dwarf.SourceFrame;
import dev.forensics.report.language.dwarf.ValueText;
import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.NativeStack;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.code.FrameShape;
import dev.forensics.x86.cpu.FrameRegisters;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** Names the frames of Rust's code as its own backtraces do, and finds their variables. */
final class RustStacks {
    private static final int DW_LANG_RUST = 0x1c;
    private static final int DEEPEST = 4096;
    private static final int LARGEST_FUNCTION = 1 << 20;
    private static final int MOST_FRAMES_WITH_VALUES = 24;

    /** A frame of the source. Its variables are read only if they are asked for. */
    record Level(StackFrame frame, Supplier<List<Variable>> variables) {}

    /** The value is absent for an argument that the compiler has dropped. */
    record Variable(String name, Optional<RustValue> value) {}

    private final Map<ElfModule, Optional<DebugInfo>> debugInfo = new HashMap<>();
    private final Map<Long, Optional<FrameRule>> rules = new HashMap<>();
    private final Map<DebugEntry, String> names = new HashMap<>();

    boolean isRust(ProcessView view, FrameRegisters frame) {
        return view.moduleAt(frame.instruction()).flatMap(this::debugInfoOf).isPresent();
    }

    /** With {@code panic=abort}, older compilers leave out the unwind tables, so a named function's code has to tell. */
    NativeStack unwind(ProcessView view, ThreadImage thread) {
        List<FrameRegisters> frames = new ArrayList<>();
        NativeStack part = view.unwind(thread);
        while (true) {
            frames.addAll(part.frames());
            FrameRegisters last = part.last();
            Optional<FrameRegisters> caller = part.isComplete() || frames.size() > DEEPEST || !isRust(view, last)
                    ? Optional.empty()
                    : ruleFromCode(view, last.instruction())
                            .flatMap(rule -> last.caller(rule, view::readLong))
                            .filter(frame -> view.moduleAt(frame.instruction()).isPresent());
            if (caller.isEmpty()) {
                return new NativeStack(frames, part.isComplete());
            }
            part = view.unwind(caller.get());
        }
    }

    private Optional<FrameRule> ruleFromCode(ProcessView view, long instruction) {
        return rules.computeIfAbsent(
                instruction,
                unused -> view.moduleAt(instruction)
                        .flatMap(module -> module.symbolAt(instruction))
                        .filter(function -> function.size() <= LARGEST_FUNCTION)
                        .flatMap(function ->
                                FrameShape.ruleAt(view.read(function.address(), (int) function.size()), (int)
                                        (instruction - function.address()))));
    }

    private Optional<DebugInfo> debugInfoOf(ElfModule module) {
        return debugInfo.computeIfAbsent(
                module,
                unused -> Optional.of(module).filter(RustRuntime::mayHoldRust).map(DebugInfo::of));
    }

    List<StackFrame> describe(List<Level> levels, RuntimeReader.Detail detail) {
        List<StackFrame> stack = new ArrayList<>();
        int withValues = 0;
        for (Level level : levels) {
            boolean wantsValues = detail == RuntimeReader.Detail.VALUES
                    && withValues < MOST_FRAMES_WITH_VALUES
                    && !RustRuntime.isStandard(level.frame);
            List<StackFrame.Local> locals = (wantsValues ? level.variables.get() : List.<Variable>of())
                    .stream()
                            .map(each -> new StackFrame.Local(
                                    each.name,
                                    each.value.map(RustPrinter::print).orElse(ValueText.MISSING)))
                            .toList();
            withValues += locals.isEmpty() ? 0 : 1;
            stack.add(locals.isEmpty() ? level.frame : level.frame.withLocals(locals));
        }
        return stack;
    }

    List<Level> levels(ProcessView view, NativeStack stack) {
        List<Level> levels = new ArrayList<>();
        List<FrameRegisters> frames = stack.frames();
        for (int i = 0; i < frames.size(); i++) {
            levels.addAll(levels(
                    view,
                    frames.get(i),
                    i + 1 < frames.size() ? frames.get(i + 1).sp() : 0));
        }
        if (!stack.isComplete()) {
            levels.add(new Level(StackFrame.unreadable(StackFrame.NATIVE, "no unwind table leads further"), List::of));
        }
        return levels;
    }

    private List<Level> levels(ProcessView view, FrameRegisters frame, long base) {
        ElfModule module = view.moduleAt(frame.instruction()).orElse(null);
        List<SourceFrame> sources = Optional.ofNullable(module)
                .flatMap(found -> debugInfoOf(found).map(info -> info.framesAt(frame.instruction() - found.bias())))
                .orElse(List.of());
        if (module == null || sources.isEmpty() || sources.get(0).language() != DW_LANG_RUST) {
            return withoutDebugInfo(view, frame).stream()
                    .map(each -> new Level(each, List::of))
                    .toList();
        }
        FrameVariables places = new FrameVariables(view, module.bias(), frame.instruction(), base, frame::known);
        return sources.stream()
                .map(source -> new Level(
                        new StackFrame(
                                        Quoting.hex(frame.pc()),
                                        null,
                                        source.file(),
                                        source.line() > 0 ? source.line() : null,
                                        module.path(),
                                        Quoting.hex(frame.pc() - module.bias()),
                                        false)
                                .named(
                                        RustRuntime.LANGUAGE,
                                        names.computeIfAbsent(source.function(), RustStacks::nameOf)),
                        () -> variables(places, source)))
                .toList();
    }

    /** gdb may have a separate file with the lines, but it does not know all of Rust's symbols. */
    private static List<StackFrame> withoutDebugInfo(ProcessView view, FrameRegisters frame) {
        List<StackFrame> frames = new ArrayList<>(view.describe(frame));
        int last = frames.size() - 1;
        view.moduleAt(frame.instruction())
                .flatMap(module -> module.symbolAt(frame.instruction()))
                .map(ElfSymbol::name)
                .flatMap(RustNames::demangle)
                .ifPresent(name -> frames.set(last, frames.get(last).named(RustRuntime.LANGUAGE, name)));
        return frames.stream().map(RustRuntime::named).toList();
    }

    private static String nameOf(DebugEntry function) {
        return function.text(DwarfAttribute.LINKAGE_NAME)
                .map(symbol -> RustNames.demangle(symbol).orElse(symbol))
                .orElseGet(function::name);
    }

    /** Of several with one name, the last hides the others. */
    private static List<Variable> variables(FrameVariables places, SourceFrame source) {
        List<Variable> variables = new ArrayList<>();
        for (DebugEntry variable : source.variables()) {
            String name = variable.name();
            Optional<RustValue> value = places.locate(source, variable)
                    .flatMap(datum -> variable.type().map(type -> new RustValue(places.view(), name, type, datum)));
            variables.removeIf(earlier -> earlier.name.equals(name));
            if (!name.isEmpty()
                    && !name.equals("_task_context")
                    && (value.isPresent() || variable.tag() == DwarfTag.PARAMETER)) {
                variables.add(new Variable(name, value));
            }
        }
        return variables;
    }
}

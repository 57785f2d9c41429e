package dev.forensics.report.language.go;

import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.language.dwarf.Datum;
import dev.forensics.report.language.dwarf.DebugEntry;
import dev.forensics.report.language.dwarf.DwarfAttribute;
import dev.forensics.report.language.dwarf.DwarfTag;
import dev.forensics.report.language.dwarf.FrameVariables;
import dev.forensics.report.language.dwarf.SourceFrame;
import dev.forensics.report.language.dwarf.ValueText;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.x86.cpu.FrameRegisters;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Turns machine frames into those of the source, with their variables where the binary has debug data. */
record GoStacks(GoScheduler scheduler, RuntimeReader.Detail detail) {
    /** As in Go's own stacks, a wrapper is only shown if it is the one that fails. */
    private static final Set<String> FAILING = Set.of("", "runtime.gopanic", "runtime.sigpanic", "runtime.panicwrap");

    /** It never runs: the runtime notes it in place of a function that has left the goroutine's stack. */
    private static final String STAND_IN = "runtime.systemstack_switch";

    private static final int MOST_FRAMES_WITH_VALUES = 32;

    List<StackFrame> describe(List<GoFrame> frames) {
        List<StackFrame> stack = new ArrayList<>();
        String callee = "";
        for (GoFrame frame : frames) {
            if (frame instanceof GoFrame.Compiled compiled) {
                List<GoFunction.Call> calls = compiled.function().callsAt(compiled.instruction());
                for (int i = 0; i < calls.size(); i++) {
                    GoFunction.Call call = calls.get(i);
                    if ((!call.isWrapper() || FAILING.contains(callee))
                            && !call.name().equals(STAND_IN)) {
                        StackFrame place = call.frame().withPc(compiled.pc());
                        boolean wantsValues = detail == RuntimeReader.Detail.VALUES
                                && stack.size() < MOST_FRAMES_WITH_VALUES
                                && !isRuntime(call.name());
                        stack.add(wantsValues ? withLocals(place, compiled, i, calls.size()) : place);
                    }
                    callee = call.name();
                }
            } else if (frame instanceof GoFrame.Foreign foreign) {
                stack.addAll(scheduler.view().describe(foreign.registers()));
            } else if (frame instanceof GoFrame.Gap gap) {
                stack.add(StackFrame.unreadable(GoRuntime.LANGUAGE, gap.why()));
            }
        }
        return stack;
    }

    static boolean isRuntime(String function) {
        return function.startsWith("runtime.") || function.startsWith("internal/runtime/");
    }

    private StackFrame withLocals(StackFrame place, GoFrame.Compiled frame, int level, int levels) {
        long bias = scheduler.table().module.bias();
        List<SourceFrame> sources = scheduler.program().debugInfo().framesAt(frame.instruction() - bias);
        // Both lists end with the function itself, but the debug data leaves out some inlined calls.
        int index = sources.size() - (levels - level);
        if (index < 0
                || !GoFunction.readable(sources.get(index).function().name()).equals(place.function())) {
            return place;
        }
        SourceFrame source = sources.get(index);
        List<DebugEntry> parameters =
                source.variables().stream().filter(GoStacks::isArgument).toList();
        List<Datum> copies = level + 1 == levels && frame.instruction() != frame.function().entry
                ? GoArguments.of(scheduler.table(), scheduler.view(), frame)
                : List.of();
        int line = Objects.requireNonNullElse(place.line(), 0);
        return place.withLocals(source.variables().stream()
                .filter(variable -> isSet(variable, line))
                .flatMap(variable -> local(
                        variable,
                        locate(frame, source, variable),
                        Optional.of(parameters.indexOf(variable))
                                .filter(position -> position >= 0 && copies.size() == parameters.size())
                                .map(copies::get))
                        .stream())
                .toList());
    }

    /** One that was spilled before a call is said to be in its register during the call, and in its slot only after it. */
    private Optional<Datum> locate(GoFrame.Compiled frame, SourceFrame source, DebugEntry variable) {
        return variablesAt(frame, frame.instruction())
                .locate(source, variable)
                .map(datum -> variablesAt(frame, frame.pc())
                        .locate(source, variable)
                        .map(datum::filledFrom)
                        .orElse(datum));
    }

    private FrameVariables variablesAt(GoFrame.Compiled frame, long address) {
        FrameRegisters context = frame.context();
        return new FrameVariables(
                scheduler.view(),
                scheduler.table().module.bias(),
                address,
                frame.base(),
                number -> context == null ? Optional.empty() : Optional.of(context.get(number)));
    }

    /** A variable's block begins before its declaration. The compiler's own have names that the source cannot. */
    private static boolean isSet(DebugEntry variable, int line) {
        return variable.name().matches("&?[^.~#_].*|&?_.+")
                && (variable.tag() == DwarfTag.PARAMETER
                        ? isArgument(variable)
                        : variable.number(DwarfAttribute.DECLARED_LINE).orElse(0L) < line);
    }

    /** Results are parameters too, and so is a generic function's dictionary. */
    private static boolean isArgument(DebugEntry variable) {
        return variable.tag() == DwarfTag.PARAMETER
                && variable.number(DwarfAttribute.IS_RESULT).orElse(0L) == 0
                && !variable.name().startsWith(".");
    }

    /** A variable that has escaped to the heap is described as a pointer, under its name with an ampersand. */
    private Optional<StackFrame.Local> local(DebugEntry variable, Optional<Datum> place, Optional<Datum> copy) {
        boolean hasEscaped = variable.name().startsWith("&");
        Optional<String> value = Stream.concat(place.stream(), copy.filter(unused -> !hasEscaped).stream())
                .flatMap(datum -> DeclaredType.of(variable.type())
                        .map(type -> new GoValue(scheduler.table(), scheduler.view(), type, datum))
                        .flatMap(found -> hasEscaped ? found.target() : Optional.of(found))
                        .stream())
                .map(GoPrinter::print)
                .filter(text -> !text.equals(ValueText.MISSING))
                .findFirst();
        return value.or(() -> Optional.of(ValueText.MISSING).filter(text -> variable.tag() == DwarfTag.PARAMETER))
                .map(text -> new StackFrame.Local(variable.name().substring(hasEscaped ? 1 : 0), text));
    }
}

package dev.forensics.report.probe;

import dev.forensics.linux.ForensicsException;
import dev.forensics.report.language.go.GoPlaces;
import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.runtime.ProcessLanguages;
import dev.forensics.report.unwind.DebugScope;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.x86.code.Script;
import dev.forensics.x86.code.Term;
import dev.forensics.x86.cpu.FrameRegisters;
import dev.forensics.x86.cpu.Registers;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Probes in machine code: C, C++, Rust and Go. */
final class NativeProbes implements ProbeLanguage {
    private final ProbePlace place;
    private final Map<String, ProbeExpression> expressions;
    private final Script script;
    private final ProbePoints points;
    private final ProcessLanguages languages;
    private final Set<String> printable = new HashSet<>();
    private final Map<String, String> objections = new LinkedHashMap<>();
    private boolean hasFoundPlace;

    /** Without expressions, a function's probe shows its arguments. */
    NativeProbes(
            ProbePlace place,
            Map<String, ProbeExpression> expressions,
            Script script,
            ProbePoints points,
            ProcessLanguages languages) {
        this.languages = languages;
        this.place = place;
        this.expressions = expressions;
        this.script = script;
        this.points = points;
    }

    @Override
    public boolean hasFoundPlace() {
        return hasFoundPlace;
    }

    /** Why one of the expressions has meant nothing at any place so far. */
    Optional<String> objection() {
        return objections.entrySet().stream()
                .filter(entry -> !printable.contains(entry.getKey()))
                .map(Map.Entry::getValue)
                .findFirst();
    }

    @Override
    public Map<Long, Long> sitesIn(List<ElfModule> modules, ProcessView view) {
        Map<Long, Long> sites = new HashMap<>();
        Optional<GoPlaces> go = languages.readers(view).stream()
                .flatMap(reader -> GoPlaces.of(reader).stream())
                .findFirst();
        List<Long> byGdb = instructions(view);
        for (long pc :
                byGdb.isEmpty() && go.isPresent() ? instructions(go.get()).toList() : byGdb) {
            if (view.moduleAt(pc).filter(modules::contains).isPresent() && !sites.containsKey(pc)) {
                sites.put(
                        pc,
                        compile(pc, go.flatMap(table -> table.frameAt(pc)).orElseGet(() -> frameAt(pc, view)), view));
            }
        }
        hasFoundPlace |= !sites.isEmpty();
        return sites;
    }

    private List<Long> instructions(ProcessView view) {
        if (place instanceof ProbePlace.Line line) {
            return DebugScope.startsOf(view.symbolizer(), line.file(), line.line());
        } else if (place instanceof ProbePlace.Function function) {
            return DebugScope.entriesOf(view.symbolizer(), function.file(), function.name())
                    .orElseThrow(() -> new ForensicsException(function.name()
                            + " stands for one of several functions, by the CPU; probe a line that calls it"));
        }
        return List.of(((ProbePlace.Address) place).pc());
    }

    private Stream<Long> instructions(GoPlaces go) {
        return place instanceof ProbePlace.Line line
                ? go.startsOf(place::mayBeIn, line.line())
                : place instanceof ProbePlace.Function function ? go.entryOf(function.name()) : Stream.empty();
    }

    private static StackFrame frameAt(long pc, ProcessView view) {
        return ProcessLanguages.readable(view.describe(FrameRegisters.of(new Registers().setPc(pc))))
                .get(0);
    }

    private long compile(long pc, StackFrame frame, ProcessView view) {
        Map<String, ValueFormat> formats = new LinkedHashMap<>();
        try (DebugScope scope = new DebugScope(view.symbolizer(), pc)) {
            NativeEvaluator evaluator = new NativeEvaluator(scope, goPackageOf(frame));
            long entry = script.entry(() -> script.record(() -> {
                ProbePoints.beginRecord(script, Term.of(points.nextNumber()));
                wanted(scope)
                        .forEach((text, expression) -> formats.put(text, capture(text, expression, evaluator, frame)));
            }));
            points.add(frame, formats);
            return entry;
        }
    }

    private static Optional<String> goPackageOf(StackFrame frame) {
        return Optional.ofNullable(frame.function())
                .filter(name -> frame.inLanguage("go"))
                .map(name -> name.replaceFirst("\\.[^/]*$", ""));
    }

    private Map<String, ProbeExpression> wanted(DebugScope scope) {
        return expressions.isEmpty() && place instanceof ProbePlace.Function
                ? scope.arguments().stream()
                        .map(name -> name.replace("&", ""))
                        .collect(Collectors.toMap(
                                name -> name, ProbeExpression.Name::new, (one, other) -> one, LinkedHashMap::new))
                : expressions;
    }

    private ValueFormat capture(String text, ProbeExpression expression, NativeEvaluator evaluator, StackFrame frame) {
        NativeValue value;
        try {
            value = evaluator.evaluate(expression);
        } catch (Unprintable why) {
            if (expressions.containsKey(text)) {
                objections.putIfAbsent(
                        text,
                        "cannot print " + text + " in " + frame.describe() + ": " + why.getMessage()
                                + (frame.file() == null
                                                || evaluator.scope().arguments().isEmpty()
                                        ? ". Without debug information, use $arg1 and so on, or add --debug-dir or DEBUGINFOD_URLS."
                                        : ""));
            }
            return ValueFormat.fixed("<" + why.getMessage() + ">");
        }
        printable.add(text);
        return new NativeCapture(script).capture(value);
    }
}

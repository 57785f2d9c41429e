package dev.forensics.report.probe;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.language.python.BytecodeWatch;
import dev.forensics.report.language.python.ScriptedHeap;
import dev.forensics.report.language.python.ScriptedRepr;
import dev.forensics.report.probe.ProbeExpression.Element;
import dev.forensics.report.probe.ProbeExpression.Length;
import dev.forensics.report.probe.ProbeExpression.Member;
import dev.forensics.report.probe.ProbeExpression.Name;
import dev.forensics.report.probe.ProbeExpression.Text;
import dev.forensics.report.probe.ProbeExpression.Unary;
import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.runtime.ProcessLanguages;
import dev.forensics.x86.code.Script;
import dev.forensics.x86.code.Term;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Probes in Python code. Their place is found only when its code first runs. */
final class PythonProbes implements ProbeLanguage {
    private static final ValueFormat OBJECT = ((ValueFormat) ScriptedRepr::write).attempted();
    private static final ValueFormat LENGTH = ((ValueFormat) (log, text) -> text.append(log.getLong())).attempted();

    private final ProbePlace place;
    private final Map<String, ProbeExpression> expressions;
    private final Script script;
    private final ProbePoints points;
    private final ProcessLanguages languages;
    private final Map<ElfModule, BytecodeWatch> watches = new HashMap<>();
    /** The variables that the expressions name. */
    private final List<String> variables = new ArrayList<>();

    private final Map<String, ValueFormat> formats = new LinkedHashMap<>();
    private Optional<String> objection = Optional.empty();
    private boolean hasFoundPlace;

    PythonProbes(
            ProbePlace place,
            Map<String, ProbeExpression> expressions,
            Script script,
            ProbePoints points,
            ProcessLanguages languages) {
        this.place = place;
        this.expressions = expressions;
        this.script = script;
        this.points = points;
        this.languages = languages;
    }

    @Override
    public boolean hasFoundPlace() {
        return hasFoundPlace;
    }

    /** Whether the place may yet turn out to be in Python code. */
    boolean isWatching() {
        return !watches.isEmpty();
    }

    @Override
    public Map<Long, Long> sitesIn(List<ElfModule> modules, ProcessView view) {
        Map<Long, Long> sites = new HashMap<>();
        for (RuntimeReader reader : place.mayBePython() ? languages.readers(view) : List.<RuntimeReader>of()) {
            if (modules.contains(reader.module())) {
                BytecodeWatch.of(reader, script).ifPresent(watch -> {
                    watches.put(reader.module(), watch);
                    ScriptedRepr repr = new ScriptedRepr(watch.heap());
                    sites.putAll(watch.sites(hit -> script.record(() -> emitRecord(hit, watch.heap(), repr))));
                });
            }
        }
        return sites;
    }

    private void emitRecord(BytecodeWatch.Hit hit, ScriptedHeap heap, ScriptedRepr repr) {
        ProbePoints.beginRecord(script, hit.number());
        if (expressions.isEmpty()) {
            script.count(
                    hit.variableCount(), index -> script.attempt(() -> repr.put(hit.variable(index, heap.text("")))));
        }
        expressions.forEach((text, expression) -> {
            try {
                Term object = evaluate(expression instanceof Length length ? length.of() : expression, hit, heap);
                script.attempt(expression instanceof Length ? () -> heap.putLength(object) : () -> repr.put(object));
                formats.put(text, expression instanceof Length ? LENGTH : OBJECT);
            } catch (Unprintable why) {
                objection = Optional.of("cannot print " + text + ": " + why.getMessage());
            }
        });
    }

    private Term evaluate(ProbeExpression expression, BytecodeWatch.Hit hit, ScriptedHeap heap) {
        if (expression instanceof Name name && !name.name().matches(".*[$:].*")) {
            if (!variables.contains(name.name())) {
                variables.add(name.name());
            }
            return hit.variable(Term.of(variables.indexOf(name.name())), heap.text(name.name()));
        } else if (expression instanceof Member member) {
            return heap.attribute(evaluate(member.of(), hit, heap), member.name());
        } else if (expression instanceof Element element) {
            return heap.element(evaluate(element.of(), hit, heap), evaluate(element.index(), hit, heap));
        } else if (expression instanceof Text text) {
            return heap.text(text.value());
        } else if (expression instanceof ProbeExpression.Numeral number) {
            return heap.integer(number.value());
        } else if (expression instanceof Unary unary
                && unary.operator().equals("-")
                && unary.of() instanceof ProbeExpression.Numeral number) {
            return heap.integer(-number.value());
        }
        throw new Unprintable("in Python, a probe prints variables, their attributes and elements, and len() of those");
    }

    /** The script has met a code object that it does not know. */
    void describeCode(long address, ProcessView view, ProcessMemory tables) {
        view.modules().stream()
                .filter(watches::containsKey)
                .findFirst()
                .map(watches::get)
                .ifPresent(watch -> watch.describe(address, view, tables, this::planFor));
    }

    private Optional<BytecodeWatch.Plan> planFor(BytecodeWatch.Code code) {
        if (!place.mayBeIn(code.file())) {
            return Optional.empty();
        } else if (place instanceof ProbePlace.Line line) {
            return code.marksOfLine(line.line()).map(marks -> plan(marks, code, line.line(), variables));
        }
        return place instanceof ProbePlace.Function function && isNamed(code, function.name())
                ? code.marksOfEntry()
                        .map(marks -> plan(marks, code, 0, expressions.isEmpty() ? code.arguments() : variables))
                : Optional.empty();
    }

    /** A name may begin with as much of its class, its module and its packages as is wanted. */
    private static boolean isNamed(BytecodeWatch.Code code, String name) {
        String module = code.file().replaceFirst("(/__init__)?\\.py$", "").replace('/', '.');
        return code.isFunction() && ("." + module + "." + code.qualifiedName()).endsWith("." + name);
    }

    private BytecodeWatch.Plan plan(byte[] marks, BytecodeWatch.Code code, int line, List<String> wanted) {
        objection.ifPresent(why -> {
            throw new ForensicsException(why);
        });
        hasFoundPlace = true;
        Map<String, ValueFormat> values = new LinkedHashMap<>(formats);
        wanted.stream().filter(any -> expressions.isEmpty()).forEach(argument -> values.put(argument, OBJECT));
        return new BytecodeWatch.Plan(marks, points.add(code.place(line), values), wanted);
    }
}

package dev.forensics.report.language.v8;

import dev.forensics.report.unwind.StackFrame;
import dev.forensics.report.unwind.StackFrame.Local;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * One call of a function.
 *
 * @param position in its script, or {@link JsFunction#NO_POSITION}
 * @param arguments as far as they are known
 * @param context which holds the variables that closures share, or zero
 */
record JsFrame(JsFunction function, int position, List<Value> arguments, long receiver, long context) {
    static final String LANGUAGE = "javascript";

    private static final int MOST_SHARED_VARIABLES = 16;

    /** The text is that of a value which has no tagged form. */
    record Value(long tagged, @Nullable String text) {
        static final Value UNKNOWN = new Value(0, JsValues.OPTIMISED_OUT);

        static Value of(long tagged) {
            return new Value(tagged, null);
        }

        String show(V8Heap heap) {
            return text != null ? text : JsValues.show(heap, tagged);
        }
    }

    /** One whose values cannot be read. */
    static JsFrame at(JsFunction function, int position) {
        return new JsFrame(function, position, List.of(), 0, 0);
    }

    JsFrame withPosition(int other) {
        return new JsFrame(function, other, arguments, receiver, context);
    }

    /** V8's nameless builtins, such as the one that resumes an async function, are no calls that a program made. */
    boolean isShown() {
        return function.script().isPresent() || !function.name().equals(JsFunction.ANONYMOUS);
    }

    StackFrame describe(boolean withValues) {
        Optional<JsScript> script = function.script();
        StackFrame frame = StackFrame.of(
                LANGUAGE,
                function.name(),
                script.flatMap(JsScript::file).orElse(null),
                script.map(source -> source.lineAt(position)).orElse(0));
        return withValues && script.isPresent() && !function.isFile() ? frame.withLocals(locals()) : frame;
    }

    private List<Local> locals() {
        V8Heap heap = function.heap();
        List<String> names = function.parameterNames();
        List<Local> locals = new ArrayList<>();
        int declared = Math.min(function.parameterCount(), arguments.size());
        for (int index = 0; index < declared; index++) {
            String name = index < names.size() ? names.get(index) : "arguments[" + index + "]";
            locals.add(new Local(name, arguments.get(index).show(heap)));
        }
        if (names.size() > function.parameterCount()) {
            String rest = names.get(names.size() - 1).replace("...", "");
            for (int index = declared; index < arguments.size(); index++) {
                locals.add(new Local(
                        rest + "[" + (index - declared) + "]",
                        arguments.get(index).show(heap)));
            }
        }
        Set<String> seen = new HashSet<>(names.subList(0, Math.min(declared, names.size())));
        JsScope.variables(heap, context).stream()
                .filter(variable -> seen.add(variable.name()) && !heap.isFunction(variable.value()))
                .limit(MOST_SHARED_VARIABLES)
                .forEach(variable -> locals.add(new Local(variable.name(), JsValues.show(heap, variable.value()))));
        return locals;
    }

    /** All that the call has at hand, the nearest first. */
    LongStream values() {
        return LongStream.concat(
                LongStream.concat(arguments.stream().mapToLong(Value::tagged), LongStream.of(receiver)),
                JsScope.variables(function.heap(), context).stream().mapToLong(JsScope.Variable::value));
    }
}

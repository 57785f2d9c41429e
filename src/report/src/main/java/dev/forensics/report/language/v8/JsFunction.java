package dev.forensics.report.language.v8;

import static dev.forensics.report.language.v8.V8Heap.WORD;

import java.util.List;
import java.util.Optional;

/** A {@code SharedFunctionInfo}: what the closures of one function have in common. */
record JsFunction(V8Heap heap, long shared) {
    static final String ANONYMOUS = "<anonymous>";
    static final int NO_POSITION = -1;

    private static final int LONGEST_NAME = 500;
    private static final int LONGEST_PARAMETERS = 2000;
    private static final int SCRIPT_OF_DEBUG_INFO = 3 * WORD;

    static Optional<JsFunction> ofClosure(V8Heap heap, long closure) {
        return heap.isFunction(closure) ? ofShared(heap, heap.field(closure, "JSFunction.shared")) : Optional.empty();
    }

    static Optional<JsFunction> ofShared(V8Heap heap, long shared) {
        long unwrapped = heap.is(shared, "SharedFunctionInfoWrapper") ? heap.field(shared, WORD) : shared;
        return heap.is(unwrapped, "SharedFunctionInfo")
                ? Optional.of(new JsFunction(heap, unwrapped))
                : Optional.empty();
    }

    private long nameOrScope() {
        return heap.field(shared, "SharedFunctionInfo.name_or_scope_info");
    }

    private Optional<JsScope> scope() {
        return heap.is(nameOrScope(), "ScopeInfo") ? Optional.of(new JsScope(heap, nameOrScope())) : Optional.empty();
    }

    String name() {
        return scope().flatMap(JsScope::functionName)
                .or(() -> heap.string(nameOrScope(), LONGEST_NAME))
                .filter(name -> !name.isEmpty())
                .orElse(ANONYMOUS);
    }

    /** Empty for a function of V8's or Node's own machine code. */
    Optional<JsScript> script() {
        long script = heap.field(shared, "SharedFunctionInfo.script");
        return JsScript.of(heap, heap.is(script, "DebugInfo") ? heap.field(script, SCRIPT_OF_DEBUG_INFO) : script);
    }

    Optional<Bytecode> bytecode() {
        long data = heap.field(shared, WORD);
        return Bytecode.of(heap, heap.is(data, "Code") ? heap.field(data, "Code.deoptimization_data") : data);
    }

    /** In the source, for an offset in the bytecode. */
    int positionAt(int offset) {
        return bytecode().map(code -> code.positionAt(offset)).orElse(NO_POSITION);
    }

    /** Without the receiver, and without a rest parameter. */
    int parameterCount() {
        int field = heap.layout.get("SharedFunctionInfo.internal_formal_parameter_count");
        return Math.max(0, (short) heap.number(shared, field, Short.BYTES) - 1);
    }

    /** Whether it is the code of a whole file. */
    boolean isFile() {
        return scope().filter(JsScope::isOfFile).isPresent();
    }

    int start() {
        return scope().map(JsScope::start).orElse(NO_POSITION);
    }

    /** V8 forgets the names of parameters, so they come from the source. Empty if that does not fit their count. */
    List<String> parameterNames() {
        List<String> names = script().flatMap(script -> script.source(start(), start() + LONGEST_PARAMETERS))
                .map(JsSource::parameters)
                .orElse(List.of());
        long plain = names.stream().filter(name -> !name.startsWith("...")).count();
        return plain == parameterCount() ? names : List.of();
    }
}

package dev.forensics.report.language.v8;

import static dev.forensics.report.language.v8.V8Heap.WORD;
import static dev.forensics.report.language.v8.V8Heap.small;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A {@code ScopeInfo}: a row of words, of which flags tell which are there. */
record JsScope(V8Heap heap, long info) {
    private static final int TYPE_MASK = 15;
    private static final int HAS_CLASS_VARIABLE = 1 << 10;
    private static final int HAS_FUNCTION_VARIABLE = 3 << 12;
    private static final int HAS_INFERRED_NAME = 1 << 14;
    private static final int HAS_EXTENSION = 1 << 26;

    /** From so many on, the names are in a hash table. */
    private static final int MOST_LISTED_NAMES = 75;

    private static final int LONGEST_NAME = 500;
    private static final int MOST_CONTEXTS = 16;

    /** One that closures share, which is why V8 knows its name. */
    record Variable(String name, long value) {}

    /** Those of a context and of the contexts around it, innermost first, but not those of a whole file. */
    static List<Variable> variables(V8Heap heap, long innermost) {
        List<Variable> all = new ArrayList<>();
        long context = innermost;
        for (int depth = 0; depth < MOST_CONTEXTS && heap.isContext(context); depth++) {
            JsScope scope = new JsScope(heap, heap.element(context, heap.layout.get("context_idx_scope_info")));
            if (!heap.is(scope.info, "ScopeInfo") || scope.isOfFile()) {
                break;
            }
            scope.addVariables(context, all);
            context = heap.element(context, heap.layout.get("context_idx_prev"));
        }
        return all;
    }

    private void addVariables(long context, List<Variable> all) {
        int first = heap.layout.get("context_min_slots") + (has(HAS_EXTENSION) ? 1 : 0);
        for (int index = 0; count() < MOST_LISTED_NAMES && index < count(); index++) {
            long value = heap.element(context, first + index);
            text(namesAt() + index)
                    .filter(name -> !name.startsWith(".") && !JsValues.isAbsent(heap, value))
                    .ifPresent(name -> all.add(new Variable(name, value)));
        }
    }

    private int flags() {
        return heap.number(info, heap.layout.get("ScopeInfo.flags"), Integer.BYTES);
    }

    private boolean has(int flag) {
        return (flags() & flag) != 0;
    }

    private boolean isFunction() {
        return (flags() & TYPE_MASK) == heap.layout.get("ScopeType.function");
    }

    private boolean isModule() {
        return (flags() & TYPE_MASK) == heap.layout.get("ScopeType.function") + 1;
    }

    /** A CommonJS module is a function that begins with its file. */
    boolean isOfFile() {
        return isFunction() ? start() <= 0 : isModule() || (flags() & TYPE_MASK) == heap.layout.get("ScopeType.script");
    }

    private long word(int index) {
        return heap.field(info, (1 + index) * WORD);
    }

    private Optional<String> text(int index) {
        return heap.string(word(index), LONGEST_NAME).filter(name -> !name.isEmpty());
    }

    private int count() {
        return Math.max(0, small(word(heap.layout.get("scopeinfo_idx_ncontextlocals"))));
    }

    private int namesAt() {
        return heap.layout.get("scopeinfo_idx_first_vars")
                + (isModule() ? heap.layout.get("ScopeInfo.module_words") : 0);
    }

    private int functionNameAt() {
        return namesAt() + (count() < MOST_LISTED_NAMES ? count() : 1) + count() + (has(HAS_CLASS_VARIABLE) ? 1 : 0);
    }

    private int inferredNameAt() {
        return functionNameAt() + (has(HAS_FUNCTION_VARIABLE) ? 2 : 0);
    }

    /** Its own name, or else that of what it was assigned to. */
    Optional<String> functionName() {
        return text(functionNameAt())
                .filter(name -> has(HAS_FUNCTION_VARIABLE))
                .or(() -> text(inferredNameAt()).filter(name -> has(HAS_INFERRED_NAME)));
    }

    /** Where a function's parameters begin in its source. */
    int start() {
        int fixed = heap.layout.get("ScopeInfo.fixed_position");
        return small(fixed != 0 ? heap.field(info, fixed) : word(inferredNameAt() + (has(HAS_INFERRED_NAME) ? 1 : 0)));
    }
}

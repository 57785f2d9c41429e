package dev.forensics.report.language.v8;

import static dev.forensics.report.language.v8.V8Heap.OBJECT_HEADER;
import static dev.forensics.report.language.v8.V8Heap.WORD;

import dev.forensics.report.language.v8.JsFrame.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The object that keeps a call of an async function while it awaits. */
record AsyncCall(V8Heap heap, long address) {
    static final int PROMISE = OBJECT_HEADER + 7 * WORD;

    /** Of a promise: what waits for it, or its result. */
    static final int PROMISE_CONTENT = OBJECT_HEADER;

    private static final int CLOSURE = OBJECT_HEADER;
    private static final int CONTEXT = OBJECT_HEADER + WORD;
    private static final int RECEIVER = OBJECT_HEADER + 2 * WORD;
    private static final int SUSPENDED_AT = OBJECT_HEADER + 3 * WORD;
    private static final int SAVED_VALUES = OBJECT_HEADER + 6 * WORD;

    private static final int MOST_WAITERS = 32;
    private static final int MOST_SAVED_VALUES = 64;

    static Optional<AsyncCall> of(V8Heap heap, long object) {
        return heap.is(object, "JSAsyncFunctionObject") ? Optional.of(new AsyncCall(heap, object)) : Optional.empty();
    }

    /** The call that a builtin with this context resumes. */
    static Optional<AsyncCall> resumedBy(V8Heap heap, long context) {
        return heap.isContext(context)
                ? of(heap, heap.element(context, heap.layout.get("context_min_slots")))
                : Optional.empty();
    }

    /** As it was at its last await. */
    Optional<JsFrame> frame() {
        return JsFunction.ofClosure(heap, heap.field(address, CLOSURE)).map(function -> {
            int position = function.bytecode()
                    .map(code -> code.positionAt((int) code.offsetOf(V8Heap.small(heap.field(address, SUSPENDED_AT)))))
                    .orElse(JsFunction.NO_POSITION);
            // Before its first await, nothing is saved.
            boolean isSaved = savedValues().anyMatch(value -> !JsValues.isUndefined(heap, value));
            List<Value> arguments = savedValues()
                    .limit(isSaved ? function.parameterCount() : 0)
                    .mapToObj(Value::of)
                    .toList();
            return new JsFrame(
                    function, position, arguments, heap.field(address, RECEIVER), heap.field(address, CONTEXT));
        });
    }

    /** All that it has at hand. */
    LongStream values() {
        return LongStream.concat(savedValues(), frame().stream().flatMapToLong(JsFrame::values));
    }

    /** Its parameters, and then its other variables. */
    private LongStream savedValues() {
        long saved = heap.field(address, SAVED_VALUES);
        return IntStream.range(0, Math.min(heap.length(saved), MOST_SAVED_VALUES))
                .mapToLong(index -> heap.element(saved, index));
    }

    /**
     * Who goes on after a call.
     *
     * @param calls the one that awaits it, the one that awaits that, and so on
     * @param contexts of the functions that were handed to {@code then} or {@code catch} on the way
     */
    record Waiters(List<AsyncCall> calls, List<Long> contexts) {}

    Waiters waiters() {
        Waiters waiters = new Waiters(new ArrayList<>(), new ArrayList<>());
        long promise = heap.field(address, PROMISE);
        for (int count = 0; count < MOST_WAITERS && heap.is(promise, "JSPromise"); count++) {
            promise = follow(heap.field(promise, PROMISE_CONTENT), waiters);
        }
        return waiters;
    }

    /** Returns the next promise. A reaction's fields differ in their order between versions, and in their types. */
    private long follow(long reaction, Waiters waiters) {
        if (!heap.is(reaction, "PromiseReaction")) {
            return 0;
        }
        long next = 0;
        int words = heap.number(heap.map(reaction), heap.layout.get("Map.instance_size_in_words"), 1);
        for (int word = 1; word < words; word++) {
            long field = heap.field(reaction, word * WORD);
            if (heap.isFunction(field)) {
                long context = heap.field(field, "JSFunction.context");
                AsyncCall awaiting = resumedBy(heap, context).orElse(null);
                if (awaiting != null) {
                    waiters.calls.add(awaiting);
                    return heap.field(awaiting.address, PROMISE);
                }
                waiters.contexts.add(context);
            } else if (heap.is(field, "JSPromise")) {
                next = field;
            }
        }
        return next;
    }
}

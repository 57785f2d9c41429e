package dev.forensics.report.language.v8;

import static dev.forensics.report.language.v8.V8Heap.WORD;
import static dev.forensics.report.language.v8.V8Heap.small;

import dev.forensics.report.language.Failure;
import dev.forensics.report.language.v8.JsObject.Property;
import dev.forensics.report.unwind.ProgramText;
import dev.forensics.report.unwind.StackFrame;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Reads what was thrown. That may be any value, and only an error knows the stack at which it was made. */
final class JsErrors {
    private static final int LONGEST_TYPE = 200;
    private static final int LONGEST_STACK = 1 << 17;
    private static final int MOST_CALL_SITES = 200;

    // In a CallSiteInfo.
    private static final int SITE_OFFSET = 4 * WORD;
    private static final int SITE_FLAGS = 5 * WORD;

    private JsErrors() {}

    static Failure failure(JsObject thrown, List<StackFrame> stack) {
        List<Failure> causes = new ArrayList<>();
        List<JsObject> pending = new ArrayList<>(causesOf(thrown));
        Set<Long> seen = new HashSet<>(Set.of(thrown.address()));
        while (!pending.isEmpty() && causes.size() < Failure.MOST_CAUSES) {
            JsObject cause = pending.remove(0);
            if (seen.add(cause.address())) {
                causes.add(new Failure(JsFrame.LANGUAGE, type(cause), message(cause), List.of(), stackOf(cause)));
                pending.addAll(causesOf(cause));
            }
        }
        return new Failure(JsFrame.LANGUAGE, type(thrown), message(thrown), causes, stack);
    }

    private static List<JsObject> causesOf(JsObject error) {
        List<JsObject> causes = new ArrayList<>();
        error.own("cause")
                .filter(cause -> !JsValues.isUndefined(cause.heap(), cause.address()))
                .ifPresent(causes::add);
        if (error.heap().is(error.address(), "JSError") && error.className().equals("AggregateError")) {
            error.own("errors").stream()
                    .flatMap(errors -> errors.elements(Failure.MOST_CAUSES).stream())
                    .forEach(each -> causes.add(new JsObject(error.heap(), each)));
        }
        return causes;
    }

    static String headline(JsObject error) {
        String message = messageProperty(error).orElse("");
        return type(error) + (message.isEmpty() ? "" : ": " + message);
    }

    /** For a value that is no object, what {@code typeof} says. */
    private static String type(JsObject thrown) {
        V8Heap heap = thrown.heap();
        if (thrown.isObject()) {
            return thrown.own("name")
                    .filter(name -> messageProperty(thrown).isPresent())
                    .flatMap(name -> name.text(LONGEST_TYPE))
                    .filter(name -> !name.isEmpty())
                    .orElseGet(thrown::className);
        } else if (V8Heap.isSmall(thrown.address()) || heap.is(thrown.address(), "HeapNumber")) {
            return "number";
        } else if (JsValues.isBoolean(heap, thrown.address())) {
            return "boolean";
        }
        return heap.isString(thrown.address()) ? "string" : "value";
    }

    private static Optional<String> messageProperty(JsObject thrown) {
        return thrown.get("message").flatMap(message -> message.text(ProgramText.LONGEST_MESSAGE + 1));
    }

    private static String message(JsObject thrown) {
        return messageProperty(thrown)
                .or(() -> thrown.text(ProgramText.LONGEST_MESSAGE + 1))
                .orElseGet(() -> JsValues.show(thrown.heap(), thrown.address()));
    }

    /** Where it was made. */
    static List<StackFrame> stackOf(JsObject error) {
        List<JsFrame> sites = callSites(error);
        if (!sites.isEmpty()) {
            return sites.stream().map(site -> site.describe(false)).toList();
        }
        String message =
                error.get("message").flatMap(text -> text.text(LONGEST_STACK)).orElse("");
        return stackData(error).stream()
                .flatMap(data -> error.heap().string(data, LONGEST_STACK).stream())
                .map(text -> ErrorStackText.frames(text, message))
                .filter(frames -> !frames.isEmpty())
                .findFirst()
                .orElse(List.of());
    }

    /** V8 keeps it under a private symbol, which has no name. An error that came from a worker has a plain property. */
    private static List<Long> stackData(JsObject error) {
        V8Heap heap = error.heap();
        return error.properties().stream()
                .filter(property -> property.name().equals("stack")
                        || (heap.is(property.key(), "Symbol")
                                && !heap.isString(heap.field(property.key(), "Symbol.name"))))
                .map(Property::value)
                .map(value -> heap.is(value, "ErrorStackData") ? heap.field(value, WORD) : value)
                .toList();
    }

    /** Empty once they have been turned into text. */
    static List<JsFrame> callSites(JsObject error) {
        return stackData(error).stream()
                .flatMap(data -> callSites(error.heap(), data).stream())
                .toList();
    }

    /** Those in an array of {@code CallSiteInfo}. */
    static List<JsFrame> callSites(V8Heap heap, long array) {
        List<JsFrame> frames = new ArrayList<>();
        int count = heap.is(array, "FixedArray") ? Math.min(heap.length(array), MOST_CALL_SITES) : 0;
        for (int index = 0; index < count && heap.is(heap.element(array, index), "CallSiteInfo"); index++) {
            long site = heap.element(array, index);
            long closure = heap.field(site, "CallSiteInfo.function");
            long receiver = heap.field(site, heap.layout.get("CallSiteInfo.function") - WORD);
            int offset = small(heap.field(site, SITE_OFFSET));
            JsFunction.ofClosure(heap, closure)
                    .ifPresent(function -> frames.add(new JsFrame(
                            function,
                            hasPosition(heap, site) ? offset : function.positionAt(offset),
                            List.of(),
                            receiver,
                            heap.field(closure, "JSFunction.context"))));
        }
        return frames;
    }

    /** Whether a call site's bytecode offset has been replaced with its position, as happens when it is written as text. */
    static boolean hasPosition(V8Heap heap, long site) {
        return (small(heap.field(site, SITE_FLAGS)) >> heap.layout.get("CallSiteInfo.computed_bit") & 1) != 0;
    }
}

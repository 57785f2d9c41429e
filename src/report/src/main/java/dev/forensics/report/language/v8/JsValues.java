package dev.forensics.report.language.v8;

import dev.forensics.report.language.v8.JsObject.Property;
import dev.forensics.report.unwind.ProgramText;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** Writes values much as Node's {@code util.inspect} does, on one line. */
final class JsValues {
    static final String OPTIMISED_OUT = "<optimised out>";

    private static final String UNREADABLE = "<unreadable>";
    private static final int DEEPEST = 3;
    private static final int MOST_ITEMS = 12;
    private static final int MOST_BYTES = 32;
    private static final int LONGEST_INNER_STRING = 120;
    private static final int MOST_BIGINT_WORDS = 8;
    private static final int ODDBALL_TEXT = 2 * V8Heap.WORD;
    private static final int BIGINT_TYPE_BEFORE_HEAP_NUMBER = 1;
    private static final Pattern IDENTIFIER = Pattern.compile("[A-Za-z_$][\\w$]*");

    private final V8Heap heap;

    /** Cuts off objects that refer to many others, whose text would be cut anyway. */
    private int itemsLeft = 64;

    private JsValues(V8Heap heap) {
        this.heap = heap;
    }

    static String show(V8Heap heap, long value) {
        return new JsValues(heap).show(value, 0);
    }

    /** Whether it only stands in for a value, as for a variable before its declaration. */
    static boolean isAbsent(V8Heap heap, long value) {
        return heap.is(value, "Hole")
                || (heap.is(value, "Oddball")
                        && !List.of("undefined", "null", "true", "false").contains(oddball(heap, value)));
    }

    static boolean isUndefined(V8Heap heap, long value) {
        return heap.is(value, "Oddball") && oddball(heap, value).equals("undefined");
    }

    static boolean isBoolean(V8Heap heap, long value) {
        return heap.is(value, "Oddball") && List.of("true", "false").contains(oddball(heap, value));
    }

    private static String oddball(V8Heap heap, long value) {
        return heap.string(heap.field(value, ODDBALL_TEXT), LONGEST_INNER_STRING)
                .orElse(UNREADABLE);
    }

    static String number(double value) {
        double size = Math.abs(value);
        if (value == 0) {
            return 1 / value < 0 ? "-0" : "0";
        } else if (size >= 1e-6 && size < 1e21) {
            return BigDecimal.valueOf(value).stripTrailingZeros().toPlainString();
        }
        return Double.toString(value).replace(".0E", "E").replace("E-", "e-").replace("E", "e+");
    }

    private String show(long value, int depth) {
        if (V8Heap.isSmall(value)) {
            return Integer.toString(V8Heap.small(value));
        } else if (heap.isString(value)) {
            return quoted(value, depth == 0 ? ProgramText.LONGEST_VALUE : LONGEST_INNER_STRING);
        } else if (isAbsent(heap, value)) {
            return OPTIMISED_OUT;
        } else if (heap.isFunction(value)) {
            return "[Function: "
                    + JsFunction.ofClosure(heap, value).orElseThrow().name() + "]";
        } else if (heap.layout
                .typeName(heap.type(value) + BIGINT_TYPE_BEFORE_HEAP_NUMBER)
                .equals("HeapNumber")) {
            return bigInt(value);
        }
        return switch (heap.typeName(value)) {
            case "Oddball" -> oddball(heap, value);
            case "HeapNumber" -> number(Double.longBitsToDouble(heap.field(value, "HeapNumber.value")));
            case "Symbol" -> "Symbol(" + text(heap.field(value, "Symbol.name")) + ")";
            case "JSBoundFunction" -> "[Function: bound]";
            case "JSProxy" -> "Proxy {...}";
            case "JSRegExp" -> "/" + text(heap.field(value, "JSRegExp.source")) + "/";
            case "JSDate" -> date(value);
            case "JSError" -> "[" + JsErrors.headline(new JsObject(heap, value)) + "]";
            case "JSArray" -> array(new JsObject(heap, value), depth);
            case "JSTypedArray" -> typedArray(new JsObject(heap, value));
            case "JSMap", "JSSet", "JSWeakMap", "JSWeakSet", "JSPromise", "JSArrayBuffer" ->
                new JsObject(heap, value).className() + " {...}";
            default -> heap.isObject(value) ? object(new JsObject(heap, value), depth) : UNREADABLE;
        };
    }

    private String text(long string) {
        return heap.string(string, LONGEST_INNER_STRING).orElse("");
    }

    private String quoted(long string, int longest) {
        return heap.string(string, longest)
                .map(text -> quote(text) + (heap.stringLength(string) > longest ? "..." : ""))
                .orElse(UNREADABLE);
    }

    private static String quote(String text) {
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n") + "'";
    }

    private String bigInt(long value) {
        int bits = heap.number(value, V8Heap.WORD, Integer.BYTES);
        if (bits >>> 1 > MOST_BIGINT_WORDS) {
            return "BigInt {...}";
        }
        BigInteger sum = BigInteger.ZERO;
        for (int word = (bits >>> 1) - 1; word >= 0; word--) {
            long digit = heap.field(value, (2 + word) * V8Heap.WORD);
            sum = sum.shiftLeft(Long.SIZE).add(new BigInteger(Long.toUnsignedString(digit)));
        }
        return ((bits & 1) == 0 ? sum : sum.negate()) + "n";
    }

    private String date(long date) {
        long time = heap.field(date, "JSDate.value");
        double millis;
        if (heap.layout.get("JSDate.has_bare_value") != 0) {
            millis = Double.longBitsToDouble(time);
        } else {
            millis = V8Heap.isSmall(time)
                    ? V8Heap.small(time)
                    : Double.longBitsToDouble(heap.field(time, "HeapNumber.value"));
        }
        return Double.isNaN(millis)
                ? "Invalid Date"
                : Instant.ofEpochMilli((long) millis).toString();
    }

    private String typedArray(JsObject array) {
        long length = heap.field(array.address(), "JSArrayBufferView.byte_length");
        long data = heap.field(array.address(), "JSTypedArray.external_pointer")
                + heap.field(array.address(), "JSTypedArray.base_pointer");
        byte[] bytes = heap.view.read(data, (int) Math.max(0, Math.min(length, MOST_BYTES)));
        String more = length > bytes.length ? " ... " + (length - bytes.length) + " more bytes" : "";
        return "<" + array.className() + " " + HexFormat.ofDelimiter(" ").formatHex(bytes) + more + ">";
    }

    private String array(JsObject array, int depth) {
        int length = array.arrayLength();
        if (length == 0) {
            return "[]";
        } else if (depth >= DEEPEST) {
            return "[Array]";
        }
        List<String> items = new ArrayList<>();
        long store = heap.field(array.address(), "JSObject.elements");
        int count = Math.min(Math.min(length, MOST_ITEMS), itemsLeft);
        itemsLeft -= Math.max(0, count);
        if (heap.is(store, "FixedDoubleArray")) {
            for (int index = 0; index < count; index++) {
                items.add(number(Double.longBitsToDouble(heap.field(store, (2 + index) * V8Heap.WORD))));
            }
        } else {
            array.elements(count).forEach(item -> items.add(isAbsent(heap, item) ? "<empty>" : show(item, depth + 1)));
        }
        if (items.size() < length) {
            items.add("... " + (length - items.size()) + " more items");
        }
        return "[ " + String.join(", ", items) + " ]";
    }

    private String object(JsObject object, int depth) {
        String type = object.className();
        boolean isPlain = type.equals("Object");
        if (depth >= (isPlain ? DEEPEST : 2)) {
            return "[" + type + "]";
        }
        List<Property> all = object.properties().stream()
                .filter(property -> heap.isString(property.key()))
                .toList();
        boolean isRequest = Connections.isRequest(object);
        StringJoiner items = new StringJoiner(", ", "{ ", " }").setEmptyValue("{}");
        int shown = 0;
        for (Property property : all) {
            String name = property.name();
            // What Node's own classes begin with is their plumbing.
            boolean isTelling = isRequest
                    ? List.of("method", "url", "params", "query", "body").contains(name)
                    : isPlain || !name.startsWith("_");
            if (isTelling && shown < MOST_ITEMS && itemsLeft > 0) {
                shown++;
                itemsLeft--;
                items.add((IDENTIFIER.matcher(name).matches() ? name : quote(name)) + ": "
                        + show(property.value(), depth + 1));
            }
        }
        if (shown < all.size() || heap.length(heap.field(object.address(), "JSObject.elements")) > 0) {
            items.add("...");
        }
        return (isPlain ? "" : type + " ") + items;
    }
}

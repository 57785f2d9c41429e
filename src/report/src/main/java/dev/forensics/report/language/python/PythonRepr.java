package dev.forensics.report.language.python;

import dev.forensics.linux.SafeText;
import dev.forensics.report.unwind.ProgramText;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Writes a value much as {@code repr} would, without running any code, and stops once it is long enough. */
final class PythonRepr {
    private static final int DEEPEST = 3;
    private static final int LONGEST_INNER_TEXT = 100;

    private final PythonHeap heap;
    private final int longest;
    private final StringBuilder out = new StringBuilder();

    private PythonRepr(PythonHeap heap, int longest) {
        this.heap = heap;
        this.longest = longest;
    }

    static String of(PythonHeap heap, long object, int longest) {
        PythonRepr repr = new PythonRepr(heap, longest);
        repr.write(object, 0);
        return ProgramText.cut(repr.out.toString(), longest);
    }

    private void write(long object, int depth) {
        long type = heap.typeOf(object);
        int longestText = depth == 0 ? longest : LONGEST_INNER_TEXT;
        if (!heap.isObject(object)) {
            out.append("<unreadable>");
        } else if (heap.is(object, PythonHeap.Kind.STR)) {
            out.append(heap.text(object, longestText)
                    .map(text -> quote(text, false))
                    .orElse("<unreadable>"));
            out.append(heap.length(object) > longestText ? "..." : "");
        } else if (heap.is(object, PythonHeap.Kind.BYTES)) {
            out.append('b')
                    .append(quote(new String(heap.bytes(object, longestText), StandardCharsets.ISO_8859_1), true));
            out.append(heap.length(object) > longestText ? "..." : "");
        } else if (heap.is(object, PythonHeap.Kind.INT)) {
            out.append(heap.integer(object)
                    .map(value ->
                            heap.hasType(object, "bool") ? (value.signum() == 0 ? "False" : "True") : value.toString())
                    .orElse("<a huge int>"));
        } else if (heap.is(object, PythonHeap.Kind.LIST)) {
            writeAll("[", heap.elements(object).boxed(), "]", depth, element -> write(element, depth + 1));
        } else if (heap.is(object, PythonHeap.Kind.TUPLE)) {
            String end = heap.length(object) == 1 ? ",)" : ")";
            writeAll("(", heap.elements(object).boxed(), end, depth, element -> write(element, depth + 1));
        } else if (heap.is(object, PythonHeap.Kind.DICT)) {
            writeAll("{", heap.items(object), "}", depth, item -> {
                write(item.key(), depth + 1);
                out.append(": ");
                write(item.value(), depth + 1);
            });
        } else if (heap.is(object, PythonHeap.Kind.EXCEPTION)) {
            Stream<Long> arguments =
                    heap.elements(PythonException.argumentsOf(heap, object)).boxed();
            writeAll(heap.plainName(type) + "(", arguments, ")", depth, element -> write(element, depth + 1));
        } else if (heap.is(object, PythonHeap.Kind.TYPE)) {
            out.append("<class '").append(heap.fullName(object)).append("'>");
        } else {
            writeByName(object, heap.plainName(type), depth);
        }
    }

    private void writeByName(long object, String type, int depth) {
        switch (type) {
            case "NoneType" -> out.append("None");
            case "float" -> out.append(floating(Double.longBitsToDouble(heap.word(object + PythonHeap.HEADER_BYTES))));
            case "set", "frozenset" -> {
                boolean isEmpty = heap.members(object).findAny().isEmpty();
                writeAll(
                        isEmpty ? type + "(" : "{",
                        heap.members(object).boxed(),
                        isEmpty ? ")" : "}",
                        depth,
                        member -> write(member, depth + 1));
            }
            case "bytearray" -> {
                int length = (int) Math.max(0, Math.min(heap.length(object), longest));
                String content =
                        new String(heap.view().read(heap.word(object + 40), length), StandardCharsets.ISO_8859_1);
                out.append("bytearray(b").append(quote(content, true)).append(')');
            }
            case "function" ->
                out.append("<function ")
                        .append(heap.name(heap.word(object + 40)).orElse("?"))
                        .append('>');
            case "module" ->
                out.append("<module '")
                        .append(heap.name(heap.attribute(object, "__name__")).orElse("?"))
                        .append("'>");
            default -> writeInstance(object, type, depth);
        }
    }

    /** An object inside another gets no more than its type, or a graph would crowd out the plain values. */
    private void writeInstance(long object, String type, int depth) {
        if (depth > 1 || heap.attributes(object).findAny().isEmpty()) {
            out.append('<').append(type).append('>');
            return;
        }
        writeAll("<" + type + " ", heap.attributes(object), ">", depth, attribute -> {
            out.append(attribute.name()).append('=');
            write(attribute.value(), Math.max(depth + 1, 2));
        });
    }

    private <T> void writeAll(String opening, Stream<T> parts, String closing, int depth, Consumer<T> writer) {
        out.append(opening);
        int start = out.length();
        boolean isCut = parts.anyMatch(part -> {
            out.append(out.length() > start ? ", " : "");
            if (depth >= DEEPEST || out.length() > longest) {
                return true;
            }
            writer.accept(part);
            return false;
        });
        out.append(isCut ? "..." : "").append(closing);
    }

    static String floating(double value) {
        if (!Double.isFinite(value)) {
            return Double.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
        } else if (value == 0) {
            return Double.toString(value);
        }
        // Java's own digits are not always the fewest that give the same number.
        BigDecimal digits = BigDecimal.ZERO;
        for (int precision = 1; Double.parseDouble(digits.toString()) != value; precision++) {
            digits = new BigDecimal(value).round(new MathContext(precision, RoundingMode.HALF_EVEN));
        }
        int exponent = digits.precision() - digits.scale() - 1;
        if (exponent < -4 || exponent >= 16) {
            return digits.movePointLeft(exponent).stripTrailingZeros().toPlainString()
                    + String.format(Locale.ROOT, "e%+03d", exponent);
        }
        return digits.toPlainString() + (digits.scale() > 0 ? "" : ".0");
    }

    static String quote(String text, boolean isBytes) {
        char mark = text.indexOf('\'') >= 0 && text.indexOf('"') < 0 ? '"' : '\'';
        StringBuilder quoted = new StringBuilder().append(mark);
        text.codePoints().forEach(character -> {
            if (character == mark || character == '\\') {
                quoted.append('\\').append((char) character);
            } else if (character >= 0x80 && character <= 0xff && (isBytes || character <= 0xa0)) {
                quoted.append("\\x").append(Integer.toHexString(character));
            } else {
                quoted.append(SafeText.escape(Character.toString(character)));
            }
        });
        return quoted.append(mark).toString();
    }
}

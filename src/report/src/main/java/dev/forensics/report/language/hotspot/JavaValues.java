package dev.forensics.report.language.hotspot;

import dev.forensics.report.unwind.ProgramText;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Writes values as a debugger would, from their fields. No {@code toString} is ever run. */
final class JavaValues {
    static final String UNREADABLE = "<unreadable>";

    private static final int DEEPEST = 2;
    private static final int MOST_ITEMS = 10;
    private static final Pattern BOX =
            Pattern.compile("java/lang/(Integer|Long|Short|Byte|Double|Float|Boolean|Character)");

    private JavaValues() {}

    static String of(Jvm jvm, String descriptor, long bits) {
        return of(jvm, descriptor, bits, 0);
    }

    private static String of(Jvm jvm, String descriptor, long bits, int depth) {
        return switch (descriptor) {
            case "Z" -> String.valueOf((byte) bits != 0);
            case "B" -> String.valueOf((byte) bits);
            case "S" -> String.valueOf((short) bits);
            case "C" -> "'" + escaped(String.valueOf((char) bits)) + "'";
            case "I" -> String.valueOf((int) bits);
            case "J" -> String.valueOf(bits);
            case "F" -> String.valueOf(Float.intBitsToFloat((int) bits));
            case "D" -> String.valueOf(Double.longBitsToDouble(bits));
            default ->
                bits == 0
                        ? "null"
                        : jvm.objectAt(bits).map(object -> of(object, depth)).orElse(UNREADABLE);
        };
    }

    private static String of(JavaObject object, int depth) {
        String type = object.type().internalName();
        if (type.equals("java/lang/String") || object.isA("java/lang/AbstractStringBuilder")) {
            return '"' + escaped(ProgramText.value(object.characters())) + '"';
        } else if (BOX.matcher(type).matches()) {
            return object.type().instanceFields().stream()
                    .map(field -> of(object, field, depth))
                    .collect(Collectors.joining());
        } else if (type.equals("java/lang/Class")) {
            return "class " + object.mirrored().name();
        } else if (object.isA("java/lang/Enum")) {
            return object.text("name").orElse(UNREADABLE);
        } else if (object.isA(Throwables.THROWABLE)) {
            return Throwables.summary(object);
        }
        return depth < DEEPEST ? contents(object, depth + 1) : identity(object);
    }

    private static String contents(JavaObject object, int depth) {
        if (object.isArray()) {
            return elements(object, object.length(), depth);
        } else if (object.isA("java/util/ArrayList")) {
            return object.object("elementData")
                    .map(array -> elements(array, Math.min((int) object.number("size"), array.length()), depth))
                    .orElse(UNREADABLE);
        } else if (object.isA("java/util/HashMap") || object.isA("java/util/concurrent/ConcurrentHashMap")) {
            String value = object.isA("java/util/HashMap") ? "value" : "val";
            return joined(
                    object.nodes(MOST_ITEMS + 1).stream()
                            .map(node -> of(object.jvm(), "L", node.number("key"), depth) + "="
                                    + of(object.jvm(), "L", node.number(value), depth)),
                    "{",
                    "}");
        }
        List<LoadedClass.Field> fields = object.type().instanceFields();
        // The insides of a library's objects would bury the program's own values.
        return fields.isEmpty()
                        || (depth > 1
                                && HotSpotReader.isLibraryName(object.type().name()))
                ? identity(object)
                : joined(
                        fields.stream().map(field -> field.name() + "=" + of(object, field, depth)),
                        simpleName(object) + "{",
                        "}");
    }

    private static String of(JavaObject owner, LoadedClass.Field field, int depth) {
        return of(owner.jvm(), field.descriptor(), owner.read(field), depth);
    }

    private static String elements(JavaObject array, int count, int depth) {
        return joined(
                IntStream.range(0, count)
                        .mapToObj(index -> of(array.jvm(), array.elementDescriptor(), array.element(index), depth)),
                "[",
                "]");
    }

    private static String joined(Stream<String> items, String opening, String closing) {
        List<String> first = new ArrayList<>(items.limit(MOST_ITEMS + 1).toList());
        if (first.size() > MOST_ITEMS) {
            first.set(MOST_ITEMS, "...");
        }
        return opening + String.join(", ", first) + closing;
    }

    private static String identity(JavaObject object) {
        return simpleName(object) + "@" + Long.toHexString(object.address());
    }

    private static String simpleName(JavaObject object) {
        String name = object.type().name();
        return object.isArray() ? "array[" + object.length() + "]" : name.substring(name.lastIndexOf('.') + 1);
    }

    private static String escaped(String text) {
        return text.replace("\\", "\\\\")
                .replace("\"", "\\\"")
                .replace("\n", "\\n")
                .replace("\r", "\\r");
    }
}

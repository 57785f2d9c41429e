package dev.forensics.report.language.go;

import dev.forensics.debug.events.Quoting;
import dev.forensics.report.language.dwarf.Datum;
import dev.forensics.report.language.dwarf.ValueText;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;

/** Writes a value much as Go's source would. */
final class GoPrinter {
    private static final int DEEPEST = 3;

    private final ValueText text;

    private GoPrinter(ValueText text) {
        this.text = text;
    }

    static String print(GoValue value) {
        return new GoPrinter(new ValueText(value.view())).print(value, 0);
    }

    private String print(GoValue value, int depth) {
        if (text.isSpent()) {
            return ValueText.MORE;
        }
        Datum datum = value.datum();
        GoType type = value.type();
        long size = type.size();
        Optional<String> printed = switch (type.kind()) {
            case BOOL -> datum.unsigned(1).map(bit -> String.valueOf(bit != 0));
            case INT, INT8, INT16, INT32, INT64 -> datum.signed(size).map(String::valueOf);
            case UINT, UINT8, UINT16, UINT32, UINT64 -> datum.unsigned(size).map(Long::toUnsignedString);
            case UINTPTR -> datum.word(0).map(Quoting::hex);
            case FLOAT32, FLOAT64 -> datum.floating(size);
            case COMPLEX64, COMPLEX128 ->
                datum.floating(size / 2)
                        .flatMap(real -> datum.at(size / 2)
                                .floating(size / 2)
                                .map(other -> "complex(" + real + ", " + other + ")"));
            case STRING -> datum.word(0).flatMap(start -> datum.word(8).map(length -> text.quoted(start, length)));
            case STRUCT -> Optional.of(struct(value, depth));
            case ARRAY -> type.element().map(element -> array(value, element, depth));
            case INVALID -> Optional.of("<" + type.name() + ">");
            default -> datum.word(0).flatMap(word -> word == 0 ? Optional.of("nil") : reference(value, word, depth));
        };
        return printed.orElse(ValueText.MISSING);
    }

    private Optional<String> reference(GoValue value, long word, int depth) {
        String opaque = "(" + value.type().name() + ")(" + Quoting.hex(word) + ")";
        return switch (value.type().kind()) {
            case POINTER ->
                Optional.of(value.target()
                        .filter(target -> depth < DEEPEST - 1)
                        .map(target -> "&" + print(target, target.is(GoType.Kind.STRUCT) ? depth : depth + 1))
                        .orElse(opaque));
            case INTERFACE ->
                value.datum()
                        .word(8)
                        .map(data ->
                                value.target().map(held -> print(held, depth)).orElse(ValueText.unreadable(data)));
            case SLICE ->
                value.datum()
                        .word(8)
                        .flatMap(length ->
                                value.type().element().map(element -> slice(value, element, word, length, depth)));
            case MAP -> Optional.of(value.view().isMapped(word) ? map(value, word, depth) : opaque);
            case FUNCTION ->
                Optional.of(value.table()
                        .functionAt(value.view().readLong(word))
                        .map(function -> function.name)
                        .orElse(opaque));
            default -> Optional.of(opaque);
        };
    }

    private String struct(GoValue value, int depth) {
        List<GoType.Field> fields = value.type().fields().stream()
                .filter(field -> field.type().size() > 0)
                .toList();
        return braces(value, depth, fields.size(), index -> {
            GoType.Field field = fields.get((int) index);
            return field.name() + ": " + print(value.part(field.type(), field.offset()), depth + 1);
        });
    }

    private String array(GoValue value, GoType element, int depth) {
        long size = element.size();
        return braces(
                value,
                depth,
                size <= 0 ? 0 : value.type().size() / size,
                index -> print(value.part(element, index * size), depth + 1));
    }

    private String slice(GoValue value, GoType element, long start, long length, int depth) {
        if (length < 0 || !text.holds(start, length * element.size())) {
            return ValueText.unreadable(start);
        }
        return element.kind() == GoType.Kind.UINT8
                ? "[]byte(" + text.quoted(start, length) + ")"
                : braces(
                        value,
                        depth,
                        length,
                        index -> print(value.at(element, start + index * element.size()), depth + 1));
    }

    private String map(GoValue value, long address, int depth) {
        List<GoMap.Entry> entries = depth < DEEPEST ? GoMap.firstEntries(value, address) : List.of();
        boolean hasMore = GoMap.size(value, address) > entries.size();
        return braces(value, depth, entries.size() + (hasMore ? 1 : 0), index -> {
            if (index == entries.size()) {
                return ValueText.MORE;
            }
            GoMap.Entry entry = entries.get((int) index);
            return print(entry.key(), depth + 1) + ": " + print(entry.element(), depth + 1);
        });
    }

    private String braces(GoValue value, int depth, long count, LongFunction<String> part) {
        return value.type().name() + "{" + (depth < DEEPEST || count == 0 ? text.list(count, part) : ValueText.MORE)
                + "}";
    }
}

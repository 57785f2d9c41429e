package dev.forensics.report.language.go;

import dev.forensics.report.language.dwarf.Datum;
import dev.forensics.report.language.dwarf.ValueText;
import dev.forensics.report.process.ProcessView;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/** A value with its type, and the ways from it to others. */
record GoValue(GoTable table, ProcessView view, GoType type, Datum datum) {
    private static final int TYPE_IN_METHOD_TABLE = 8;
    private static final int MOST_ELEMENTS = 32;

    /** What an {@code any} with these two words holds. */
    static Optional<GoValue> ofAny(GoTable table, ProcessView view, long type, long data) {
        return ReflectedType.at(table, view, type)
                .map(known -> new GoValue(
                        table,
                        view,
                        known,
                        new ReflectedType(table, view, type).isOnePointer()
                                ? Datum.ofWord(data)
                                : Datum.inMemory(view, data)));
    }

    boolean is(GoType.Kind kind) {
        return type.kind() == kind;
    }

    GoValue part(GoType other, long offset) {
        return new GoValue(table, view, other, datum.at(offset));
    }

    GoValue at(GoType other, long address) {
        return new GoValue(table, view, other, Datum.inMemory(view, address));
    }

    List<GoValue> fields() {
        return type.fields().stream()
                .map(field -> part(field.type(), field.offset()))
                .toList();
    }

    /** Also through a pointer, as in the language. */
    Optional<GoValue> field(String name) {
        GoValue struct = is(GoType.Kind.POINTER) ? target().orElse(this) : this;
        return struct.type.field(name).map(field -> struct.part(field.type(), field.offset()));
    }

    /** What a pointer points to, or an interface holds. */
    Optional<GoValue> target() {
        long first = datum.word(0).orElse(0L);
        if (is(GoType.Kind.INTERFACE)) {
            long held = type.hasMethods() ? view.readLong(first + TYPE_IN_METHOD_TABLE) : first;
            return datum.word(8).flatMap(data -> ofAny(table, view, held, data));
        }
        return is(GoType.Kind.POINTER) && view.isMapped(first)
                ? type.element().map(element -> at(element, first))
                : Optional.empty();
    }

    /** The first few of a slice. */
    List<GoValue> elements() {
        long first = datum.word(0).orElse(0L);
        long count = is(GoType.Kind.SLICE) ? Math.min(datum.word(8).orElse(0L), MOST_ELEMENTS) : 0;
        return type.element().stream()
                .flatMap(element -> LongStream.range(0, count).mapToObj(i -> at(element, first + i * element.size())))
                .toList();
    }

    Optional<String> string() {
        return datum.word(0)
                .filter(address -> is(GoType.Kind.STRING))
                .flatMap(address -> datum.word(8).flatMap(length -> new ValueText(view).text(address, length)));
    }

    Optional<Long> number() {
        return datum.signed(type.size());
    }
}

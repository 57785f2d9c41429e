package dev.forensics.report.unwind;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/**
 * A type of the program's, without its typedefs. The types that it refers to are looked up when they are needed.
 *
 * @param target what a pointer or a reference leads to, or the element of an array or of Rust's {@code Vec}
 * @param fields of a struct or a union, or an enum's values
 */
public record DebugType(
        Kind kind, String name, long size, boolean isSigned, Supplier<DebugType> target, List<Field> fields) {
    public static final DebugType VOID = plain(Kind.OTHER, "void", 1, false);
    public static final DebugType LONG = plain(Kind.INTEGER, "long", Long.BYTES, true);
    public static final DebugType UNSIGNED_LONG = plain(Kind.INTEGER, "unsigned long", Long.BYTES, false);
    public static final DebugType BOOLEAN = plain(Kind.BOOLEAN, "bool", 1, false);
    public static final DebugType DOUBLE = plain(Kind.FLOAT, "double", Double.BYTES, true);

    public enum Kind {
        INTEGER,
        BOOLEAN,
        ENUM,
        FLOAT,
        POINTER,
        REFERENCE,
        ARRAY,
        STRUCT,
        OTHER
    }

    /**
     * One without a name is a base class, or lends its own fields.
     *
     * @param position in bits, or an enum's value
     * @param bits zero unless it is a bit field
     */
    public record Field(String name, long position, int bits, Supplier<DebugType> type) {}

    private static DebugType plain(Kind kind, String name, int size, boolean isSigned) {
        return new DebugType(kind, name, size, isSigned, () -> VOID, List.of());
    }

    static DebugType of(JsonNode facts, IntFunction<DebugType> byNumber) {
        if (!facts.has("kind")) {
            return VOID;
        }
        List<Field> fields = new ArrayList<>();
        for (JsonNode field : facts.path("fields")) {
            fields.add(new Field(
                    field.path("name").asText(),
                    field.path("position").asLong(),
                    field.path("bits").asInt(),
                    () -> byNumber.apply(field.path("type").asInt())));
        }
        return new DebugType(
                Kind.valueOf(facts.path("kind").asText().toUpperCase(Locale.ROOT)),
                facts.path("name").asText(),
                facts.path("size").asLong(),
                facts.path("is_signed").asBoolean(),
                () -> facts.has("target") ? byNumber.apply(facts.path("target").asInt()) : VOID,
                fields);
    }

    public DebugType pointer() {
        return new DebugType(Kind.POINTER, name + " *", Long.BYTES, false, () -> this, List.of());
    }

    public boolean isByte() {
        return kind == Kind.INTEGER && size == 1;
    }

    /** Whether it is an integer of at most 64 bits to the processor. */
    public boolean isWord() {
        return List.of(Kind.INTEGER, Kind.BOOLEAN, Kind.ENUM, Kind.POINTER).contains(kind) && size <= Long.BYTES;
    }
}

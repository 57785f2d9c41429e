package dev.forensics.report.language.go;

import java.util.List;
import java.util.Optional;

/** A type, as the runtime or the debug data describes it. */
interface GoType {
    /** In the order of {@code reflect.Kind}. */
    enum Kind {
        INVALID,
        BOOL,
        INT,
        INT8,
        INT16,
        INT32,
        INT64,
        UINT,
        UINT8,
        UINT16,
        UINT32,
        UINT64,
        UINTPTR,
        FLOAT32,
        FLOAT64,
        COMPLEX64,
        COMPLEX128,
        ARRAY,
        CHANNEL,
        FUNCTION,
        INTERFACE,
        MAP,
        POINTER,
        SLICE,
        STRING,
        STRUCT,
        UNSAFE_POINTER;

        static Kind numbered(long number) {
            return number > 0 && number < values().length ? values()[(int) number] : INVALID;
        }
    }

    record Field(String name, GoType type, long offset) {}

    String name();

    Kind kind();

    long size();

    /** Of an array, a channel, a map, a pointer or a slice. */
    Optional<GoType> element();

    Optional<GoType> key();

    List<Field> fields();

    /** Whether an interface has methods, so that its values begin with a table of them in place of their type. */
    boolean hasMethods();

    default Optional<Field> field(String name) {
        return fields().stream().filter(field -> field.name.equals(name)).findFirst();
    }
}

package dev.forensics.report.language.go;

import dev.forensics.report.process.ProcessView;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * The runtime's descriptor of a type, on which {@code reflect} is built.
 *
 * <pre>
 * | size:8 | bytes with pointers:8 | 4 | flags:1 | 2 | kind:1 | 16 | name:4 | 4 | what the kind needs
 * </pre>
 */
record ReflectedType(GoTable table, ProcessView view, long address) implements GoType {
    private static final int EXTRA_STAR = 2;
    private static final int KIND_MASK = 0x1F;
    private static final int DETAILS = 48;
    private static final int FIELD_BYTES = 24;
    private static final int MOST_FIELDS = 256;

    /** Types that {@code reflect} makes at run time are not read. */
    static Optional<GoType> at(GoTable table, ProcessView view, long address) {
        return address >= table.types && address < table.typesEnd
                ? Optional.of(new ReflectedType(table, view, address))
                : Optional.empty();
    }

    static String nameOf(GoTable table, long address) {
        String name = table.countedString(table.types + table.s32(address + 40) + 1);
        return (table.u8(address + 20) & EXTRA_STAR) != 0 && !name.isEmpty() ? name.substring(1) : name;
    }

    @Override
    public String name() {
        return nameOf(table, address);
    }

    @Override
    public Kind kind() {
        return Kind.numbered(table.u8(address + 23) & KIND_MASK);
    }

    @Override
    public long size() {
        return view.readLong(address);
    }

    /** Whether an interface holds such a value itself, rather than a pointer to it. */
    boolean isOnePointer() {
        return size() == Long.BYTES && view.readLong(address + 8) == Long.BYTES;
    }

    @Override
    public Optional<GoType> element() {
        return at(table, view, view.readLong(address + DETAILS + (kind() == Kind.MAP ? 8 : 0)));
    }

    @Override
    public Optional<GoType> key() {
        return at(table, view, view.readLong(address + DETAILS));
    }

    @Override
    public List<Field> fields() {
        long first = view.readLong(address + DETAILS + 8);
        return LongStream.range(0, kind() == Kind.STRUCT ? Math.min(detailCount(), MOST_FIELDS) : 0)
                .map(index -> first + index * FIELD_BYTES)
                .boxed()
                .flatMap(field -> at(table, view, view.readLong(field + 8)).stream()
                        .map(type -> new Field(
                                table.countedString(view.readLong(field) + 1), type, view.readLong(field + 16))))
                .toList();
    }

    @Override
    public boolean hasMethods() {
        return detailCount() != 0;
    }

    private long detailCount() {
        return view.readLong(address + DETAILS + 16);
    }
}

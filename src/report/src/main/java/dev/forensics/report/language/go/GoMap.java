package dev.forensics.report.language.go;

import dev.forensics.report.process.ProcessView;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The entries of a map. Both of its designs begin with the count, and keep eight entries after eight bytes of marks.
 *
 * <pre>
 * buckets: | count:8 | 1 | log2 of buckets:1 | 6 | buckets:8 | old buckets:8 |    | marks:8 | keys | elements | next:8 |
 * Swiss:   | count:8 | 8 | tables, or the only group:8 | count of tables:8 |      | marks:8 | key, element, ... |
 *          a table has its groups at 16, and their count less one at 24
 * </pre>
 */
final class GoMap {
    private static final int SLOTS = 8;
    private static final int LARGEST_INLINE = 128;
    private static final int LOWEST_HASH_MARK = 5;
    private static final int FREE_MARK = 0x80;
    private static final int MOST_ENTRIES = 16;
    private static final int MOST_GROUPS = 256;

    record Entry(GoValue key, GoValue element) {}

    private final GoValue map;
    private final ProcessView view;
    private final GoType key;
    private final GoType element;
    private final List<Entry> entries = new ArrayList<>();
    private int groups;

    private GoMap(GoValue map, GoType key, GoType element) {
        this.map = map;
        this.key = key;
        this.element = element;
        view = map.view();
    }

    static long size(GoValue map, long address) {
        return map.view().readLong(address);
    }

    static List<Entry> firstEntries(GoValue map, long address) {
        return map.type()
                .key()
                .flatMap(key -> map.type().element().map(element -> new GoMap(map, key, element).read(address)))
                .orElse(List.of());
    }

    /** An experiment at build time chooses the design, so the version does not tell. */
    private List<Entry> read(long address) {
        if (map.table().function("runtime.hashGrow").isEmpty()) {
            readSwiss(address);
        } else {
            long count = 1L << view.readUnsignedByte(address + 9);
            readBuckets(view.readLong(address + 16), count);
            boolean keepsSize = (view.readUnsignedByte(address + 8) & 8) != 0;
            readBuckets(view.readLong(address + 24), keepsSize ? count : count / 2);
        }
        return entries;
    }

    private void readBuckets(long first, long count) {
        long elements = SLOTS + SLOTS * slotSize(key);
        long next = elements + SLOTS * slotSize(element);
        for (long i = 0; first != 0 && i < count && wantsMore(); i++) {
            long bucket = first + i * (next + Long.BYTES);
            for (; bucket != 0 && wantsMore(); bucket = view.readLong(bucket + next), groups++) {
                for (int slot = 0; slot < SLOTS; slot++) {
                    if (view.readUnsignedByte(bucket + slot) >= LOWEST_HASH_MARK) {
                        add(bucket + SLOTS + slot * slotSize(key), bucket + elements + slot * slotSize(element));
                    }
                }
            }
        }
    }

    private void readSwiss(long address) {
        long directory = view.readLong(address + 16);
        long count = view.readLong(address + 24);
        if (count == 0 && directory != 0) {
            readGroups(directory, 1);
        }
        Set<Long> tables = new LinkedHashSet<>();
        for (long i = 0; i < Math.min(count, MOST_GROUPS); i++) {
            tables.add(view.readLong(directory + i * Long.BYTES));
        }
        tables.forEach(table -> readGroups(view.readLong(table + 16), view.readLong(table + 24) + 1));
    }

    private void readGroups(long first, long count) {
        long elementAt = roundUp(slotSize(key), slotAlignment(element));
        // A struct whose last field is empty gets a byte more.
        long end = elementAt + (element.size() == 0 && elementAt > 0 ? 1 : slotSize(element));
        long slotBytes = roundUp(end, Math.max(slotAlignment(key), slotAlignment(element)));
        for (long i = 0; view.isMapped(first) && i < count && wantsMore(); i++, groups++) {
            long group = first + i * (SLOTS + SLOTS * slotBytes);
            for (int slot = 0; slot < SLOTS; slot++) {
                if (view.readUnsignedByte(group + slot) < FREE_MARK) {
                    add(group + SLOTS + slot * slotBytes, group + SLOTS + slot * slotBytes + elementAt);
                }
            }
        }
    }

    private boolean wantsMore() {
        return entries.size() < MOST_ENTRIES && groups < MOST_GROUPS;
    }

    private void add(long keyAt, long elementAt) {
        entries.add(new Entry(inSlot(key, keyAt), inSlot(element, elementAt)));
    }

    private GoValue inSlot(GoType type, long slot) {
        return map.at(type, type.size() > LARGEST_INLINE ? view.readLong(slot) : slot);
    }

    private static long slotSize(GoType type) {
        return type.size() > LARGEST_INLINE ? Long.BYTES : type.size();
    }

    private static long slotAlignment(GoType type) {
        return type.size() > LARGEST_INLINE ? Long.BYTES : alignment(type, new int[] {MOST_GROUPS});
    }

    private static long alignment(GoType type, int[] stepsLeft) {
        return switch (stepsLeft[0]-- > 0 ? type.kind() : GoType.Kind.INVALID) {
            case STRUCT ->
                type.fields().stream()
                        .mapToLong(field -> alignment(field.type(), stepsLeft))
                        .max()
                        .orElse(1);
            case ARRAY -> type.element().map(part -> alignment(part, stepsLeft)).orElse(1L);
            case COMPLEX64 -> Float.BYTES;
            default -> Math.max(1, Math.min(type.size(), Long.BYTES));
        };
    }

    private static long roundUp(long size, long alignment) {
        return (size + alignment - 1) / alignment * alignment;
    }
}

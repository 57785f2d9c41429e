package dev.forensics.report.language.dwarf;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Range lists, which say where an entry's code is, and location lists, which add an expression to each range. */
final class AddressLists {
    private static final ByteBuffer NO_EXPRESSION = ByteBuffer.allocate(0);
    private static final int LONGEST = 1 << 18;

    record Range(long low, long high, ByteBuffer expression) {
        boolean contains(long address) {
            return address >= low && address < high;
        }
    }

    private AddressLists() {}

    static List<Range> codeOf(DebugEntry entry) {
        DwarfUnit unit = entry.unit();
        FormValue list = entry.own(DwarfAttribute.RANGES);
        if (list != null) {
            return unit.version >= 5
                    ? tagged(unit, unit.list(list, "rnglists", DwarfAttribute.RANGES_BASE), false)
                    : paired(unit, unit.sections.at("ranges", list.number()), false);
        }
        FormValue low = entry.own(DwarfAttribute.LOW_PC);
        FormValue high = entry.own(DwarfAttribute.HIGH_PC);
        if (low == null || high == null) {
            return List.of();
        }
        long start = unit.address(low);
        long end = high.kind() == FormValue.Kind.CONSTANT ? start + high.number() : unit.address(high);
        return List.of(new Range(start, end, NO_EXPRESSION));
    }

    static boolean covers(DebugEntry entry, long address) {
        // A linker leaves the functions that it has dropped at address zero.
        return codeOf(entry).stream().anyMatch(range -> range.low > 1 && range.contains(address));
    }

    /** The expression that an attribute has at an address. */
    static Optional<ByteBuffer> expressionAt(DebugEntry entry, int attribute, long address) {
        DwarfUnit unit = entry.unit();
        FormValue value = entry.own(attribute);
        if (value == null || value.kind() == FormValue.Kind.BLOCK) {
            return Optional.ofNullable(value).map(unit::block);
        }
        List<Range> ranges = unit.version >= 5
                ? tagged(unit, unit.list(value, "loclists", DwarfAttribute.LOCATIONS_BASE), true)
                : paired(unit, unit.sections.at("loc", value.number()), true);
        return ranges.stream()
                .filter(range -> range.contains(address))
                .findFirst()
                .map(Range::expression);
    }

    /** Up to DWARF 4. */
    private static List<Range> paired(DwarfUnit unit, DwarfCursor in, boolean hasExpressions) {
        List<Range> ranges = new ArrayList<>();
        long base = unit.baseAddress();
        while (ranges.size() < LONGEST) {
            long low = in.unsigned(8);
            long high = in.unsigned(8);
            if (low == 0 && high == 0) {
                break;
            } else if (low == -1) {
                base = high;
            } else {
                ByteBuffer expression = hasExpressions ? in.block(in.unsigned(2)) : NO_EXPRESSION;
                ranges.add(new Range(base + low, base + high, expression));
            }
        }
        return ranges;
    }

    /** DWARF 5. Location lists have one more kind of entry, 5, so their later kinds are numbered one higher. */
    private static List<Range> tagged(DwarfUnit unit, DwarfCursor in, boolean hasExpressions) {
        List<Range> ranges = new ArrayList<>();
        long base = unit.baseAddress();
        for (int stated = in.u8(); stated != 0 && ranges.size() < LONGEST; stated = in.u8()) {
            int kind = stated >= 5 && !hasExpressions ? stated + 1 : stated;
            long low = switch (kind) {
                case 1, 2, 3 -> unit.addressAt(in.uleb());
                case 4 -> base + in.uleb();
                case 5 -> 0;
                case 6, 7, 8 -> in.unsigned(8);
                default -> throw new DamagedDwarfException("an unknown entry in a list");
            };
            if (kind == 1 || kind == 6) {
                base = low;
                continue;
            }
            long high = switch (kind) {
                case 2 -> unit.addressAt(in.uleb());
                case 4 -> base + in.uleb();
                case 5 -> Long.MAX_VALUE;
                case 7 -> in.unsigned(8);
                default -> low + in.uleb();
            };
            ranges.add(new Range(low, high, hasExpressions ? in.block(in.uleb()) : NO_EXPRESSION));
        }
        return ranges;
    }
}

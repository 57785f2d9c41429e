package dev.forensics.report.language.dwarf;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A compilation unit. Only its first entry is read until another is asked for. */
final class DwarfUnit {
    private static final int DEEPEST = 256;

    final DebugSections sections;
    final int version;
    final DebugEntry root;

    private final NavigableMap<Long, DwarfUnit> units;
    private final long start;
    private final long end;
    private final Map<Long, Abbreviation> abbreviations;
    private final int firstChild;
    private final Map<Long, DebugEntry> entries = new HashMap<>();
    private final List<DebugEntry> functions = new ArrayList<>();
    private boolean isRead;
    private @Nullable LineTable lines;

    /** @param units all of the file's, by their offsets */
    DwarfUnit(
            DebugSections sections,
            long start,
            NavigableMap<Long, DwarfUnit> units,
            Map<Long, Map<Long, Abbreviation>> abbreviationTables) {
        this.sections = sections;
        this.start = start;
        this.units = units;
        DwarfCursor in = sections.at("info", start);
        end = start + 4 + in.unsigned(4);
        version = (int) in.unsigned(2);
        in.skip(version >= 5 ? 2 : 0);
        abbreviations = abbreviationTables.computeIfAbsent(
                in.unsigned(4), table -> Abbreviation.readTable(sections.at("abbrev", table)));
        in.skip(version >= 5 ? 0 : 1);
        root = readEntry(in, in.uleb(), null);
        firstChild = in.position();
    }

    private DebugEntry readEntry(DwarfCursor in, long code, @Nullable DebugEntry parent) {
        Abbreviation shape = abbreviations.get(code);
        if (shape == null) {
            throw new DamagedDwarfException("an unknown abbreviation");
        }
        DebugEntry entry = new DebugEntry(this, shape, in.position(), parent);
        for (Abbreviation.Slot slot : shape.slots()) {
            FormValue.read(in, slot.form(), slot.implicit());
        }
        return entry;
    }

    private void readAll() {
        if (isRead) {
            return;
        }
        isRead = true;
        DwarfCursor in = sections.at("info", firstChild);
        DebugEntry parent = root;
        for (int depth = 0; parent != null && in.position() < end && depth < DEEPEST; ) {
            long offset = in.position();
            long code = in.uleb();
            if (code == 0) {
                parent = parent.parent();
                depth--;
                continue;
            }
            DebugEntry entry = readEntry(in, code, parent);
            parent.adopt(entry);
            entries.put(offset, entry);
            if (entry.tag() == DwarfTag.FUNCTION) {
                functions.add(entry);
            }
            if (entry.mayHaveChildren()) {
                parent = entry;
                depth++;
            }
        }
    }

    List<DebugEntry> functions() {
        readAll();
        return functions;
    }

    Optional<DebugEntry> entry(FormValue reference) {
        long offset = switch (reference.kind()) {
            case UNIT_REFERENCE -> start + reference.number();
            case FILE_REFERENCE -> reference.number();
            default -> -1;
        };
        return Optional.ofNullable(units.floorEntry(offset)).map(unit -> {
            unit.getValue().readAll();
            return unit.getValue().entries.get(offset);
        });
    }

    /** @param section the one that the value was read from */
    String string(FormValue value, String section) {
        return switch (value.kind()) {
            case INLINE_STRING -> sections.at(section, value.number()).string();
            case STRING -> sections.at("str", value.number()).string();
            case LINE_STRING -> sections.at("line_str", value.number()).string();
            case STRING_INDEX ->
                sections.at("str", indexed("str_offsets", DwarfAttribute.STRINGS_BASE, value.number(), 4))
                        .string();
            default -> "";
        };
    }

    ByteBuffer block(FormValue value) {
        return sections.at("info", value.number()).block(value.length());
    }

    long address(FormValue value) {
        return value.kind() == FormValue.Kind.ADDRESS_INDEX ? addressAt(value.number()) : value.number();
    }

    long addressAt(long index) {
        return indexed("addr", DwarfAttribute.ADDRESSES_BASE, index, 8);
    }

    /** What the addresses in a list count from, until it says otherwise. */
    long baseAddress() {
        FormValue low = root.own(DwarfAttribute.LOW_PC);
        return low == null ? 0 : address(low);
    }

    DwarfCursor list(FormValue value, String section, int baseAttribute) {
        return sections.at(
                section,
                value.kind() == FormValue.Kind.LIST_INDEX
                        ? base(baseAttribute) + indexed(section, baseAttribute, value.number(), 4)
                        : value.number());
    }

    private long indexed(String section, int baseAttribute, long index, int width) {
        return sections.at(section, base(baseAttribute) + index * width).unsigned(width);
    }

    private long base(int attribute) {
        FormValue base = root.own(attribute);
        return base == null ? 0 : base.number();
    }

    LineTable lines() {
        if (lines == null) {
            lines = new LineTable(this);
        }
        return lines;
    }
}

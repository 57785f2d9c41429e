package dev.forensics.debug.sysroot;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Cleans the strings that DWARF 2 to 5 keeps outside its string sections: in entries, and in the headers of line
 * tables. Whatever it cannot follow throws one of {@link ByteBuffer}'s exceptions or an {@link IllegalArgumentException}.
 */
final class DwarfNames {
    private static final int FORM_IMPLICIT_CONST = 0x21;

    private final ByteBuffer unit;
    private final int offsetBytes;
    private final int version;
    private int addressBytes;

    /** Takes the next unit out of a section. */
    private DwarfNames(ByteBuffer section) {
        int length = section.getInt();
        offsetBytes = length == -1 ? Long.BYTES : Integer.BYTES;
        length = length == -1 ? small(section.getLong()) : length;
        unit = section.slice(section.position(), length).order(ByteOrder.LITTLE_ENDIAN);
        section.position(section.position() + length);
        version = unit.getShort();
        if (version < 2 || version > 5) {
            throw new IllegalArgumentException("DWARF " + version);
        }
    }

    static void cleanEntries(ByteBuffer section, ByteBuffer abbreviations, boolean holdsTypes) {
        Map<Integer, Map<Long, List<Long>>> tables = new HashMap<>();
        while (section.hasRemaining()) {
            DwarfNames names = new DwarfNames(section);
            names.cleanEntries(tables.computeIfAbsent(
                    names.readUnitHeader(holdsTypes), at -> formsByCode(abbreviations.position(at))));
        }
    }

    static void cleanLineTables(ByteBuffer section) {
        while (section.hasRemaining()) {
            new DwarfNames(section).cleanLineHeader();
        }
    }

    /** Returns where its abbreviations are. */
    private int readUnitHeader(boolean holdsTypes) {
        int kind = version == 5 ? unit.get() : holdsTypes ? 2 : 1;
        addressBytes = version == 5 ? unit.get() : 0;
        int abbreviations = offsetBytes == Long.BYTES ? small(unit.getLong()) : unit.getInt();
        addressBytes = version == 5 ? addressBytes : unit.get();
        skip(
                switch (kind) {
                    case 2, 6 -> Long.BYTES + offsetBytes; // a type's signature and place
                    case 4, 5 -> Long.BYTES; // the id of a split unit
                    default -> 0;
                });
        return abbreviations;
    }

    private static Map<Long, List<Long>> formsByCode(ByteBuffer table) {
        Map<Long, List<Long>> byCode = new HashMap<>();
        for (long code; table.hasRemaining() && (code = number(table)) != 0; ) {
            number(table); // the tag
            table.get(); // whether it has children
            List<Long> forms = new ArrayList<>();
            for (long form; (number(table) | (form = number(table))) != 0; ) {
                if (form == FORM_IMPLICIT_CONST) {
                    number(table);
                } else {
                    forms.add(form);
                }
            }
            byCode.putIfAbsent(code, forms);
        }
        return byCode;
    }

    private void cleanEntries(Map<Long, List<Long>> formsByCode) {
        while (unit.hasRemaining()) {
            long code = number(unit);
            List<Long> forms = code == 0 ? List.of() : formsByCode.get(code);
            if (forms == null) {
                throw new IllegalArgumentException("abbreviation " + code);
            }
            forms.forEach(this::cleanValue);
        }
    }

    private void cleanValue(long declaredForm) {
        long form = declaredForm;
        while (form == 0x16) { // indirect
            form = number(unit);
        }
        switch (small(form)) {
            case 0x08 -> ElfStrings.cleanNext(unit);
            case 0x19 -> {}
            case 0x0b, 0x0c, 0x11, 0x25, 0x29 -> skip(1);
            case 0x05, 0x12, 0x26, 0x2a -> skip(2);
            case 0x27, 0x2b -> skip(3);
            case 0x06, 0x13, 0x1c, 0x28, 0x2c -> skip(4);
            case 0x07, 0x14, 0x20, 0x24 -> skip(8);
            case 0x1e -> skip(16);
            case 0x01 -> skip(addressBytes);
            case 0x10 -> skip(version == 2 ? addressBytes : offsetBytes);
            case 0x0e, 0x17, 0x1d, 0x1f, 0x1f20, 0x1f21 -> skip(offsetBytes);
            case 0x0d, 0x0f, 0x15, 0x1a, 0x1b, 0x22, 0x23, 0x1f01, 0x1f02 -> number(unit);
            case 0x0a -> skip(Byte.toUnsignedInt(unit.get()));
            case 0x03 -> skip(Short.toUnsignedInt(unit.getShort()));
            case 0x04 -> skip(unit.getInt());
            case 0x09, 0x18 -> skip(number(unit));
            default -> throw new IllegalArgumentException("form " + form);
        }
    }

    private void cleanLineHeader() {
        addressBytes = Long.BYTES;
        // The sizes of addresses, the header's length, and the parameters of the line program up to its first opcode.
        skip((version == 5 ? 2 : 0) + offsetBytes + (version >= 4 ? 5 : 4));
        skip(Byte.toUnsignedInt(unit.get()) - 1);
        // Directories, then files.
        for (int list = 0; list < 2; list++) {
            if (version == 5) {
                cleanDescribedList();
                continue;
            }
            while (unit.get(unit.position()) != 0) {
                ElfStrings.cleanNext(unit);
                IntStream.range(0, 3 * list).forEach(field -> number(unit));
            }
            skip(1);
        }
    }

    private void cleanDescribedList() {
        List<Long> forms = new ArrayList<>();
        for (int fields = Byte.toUnsignedInt(unit.get()); fields > 0; fields--) {
            number(unit); // what the field means
            forms.add(number(unit));
        }
        for (long left = Math.min(small(number(unit)), unit.remaining()); left > 0; left--) {
            forms.forEach(this::cleanValue);
        }
    }

    private void skip(long count) {
        unit.position(unit.position() + small(count));
    }

    private static int small(long value) {
        if (value < 0 || value > Integer.MAX_VALUE) {
            throw new IllegalArgumentException("size " + value);
        }
        return (int) value;
    }

    /** Unsigned LEB128. */
    private static long number(ByteBuffer from) {
        long value = 0;
        byte part;
        int shift = 0;
        do {
            part = from.get();
            value |= shift < Long.SIZE ? (long) (part & 0x7f) << shift : 0;
            shift += 7;
        } while (part < 0);
        return value;
    }
}

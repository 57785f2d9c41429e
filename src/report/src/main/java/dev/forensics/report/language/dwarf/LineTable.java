package dev.forensics.report.language.dwarf;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/** A unit's source files, and the line of each of its addresses. */
final class LineTable {
    private static final int PATH = 1;
    private static final int DIRECTORY_INDEX = 2;
    private static final int MOST_FILES = 1 << 16;

    /** What holds from some address up to {@code end}. */
    record Row(long end, long file, int line) {}

    private final DwarfUnit unit;
    private final List<String> files = new ArrayList<>();
    private final NavigableMap<Long, Row> rows = new TreeMap<>();

    private long address;
    private long file = 1;
    private int line = 1;
    private long previousAddress;
    private long previousFile;
    private int previousLine;
    private boolean isDropped;

    LineTable(DwarfUnit unit) {
        this.unit = unit;
        unit.root.number(DwarfAttribute.LINES).ifPresent(offset -> read(unit.sections.at("line", offset)));
    }

    Optional<Row> at(long wanted) {
        return Optional.ofNullable(rows.floorEntry(wanted))
                .map(Map.Entry::getValue)
                .filter(row -> wanted < row.end);
    }

    Optional<String> file(long index) {
        return index >= 0 && index < files.size() ? Optional.of(files.get((int) index)) : Optional.empty();
    }

    private void read(DwarfCursor in) {
        long end = in.unsigned(4) + in.position();
        int version = (int) in.unsigned(2);
        in.skip(version >= 5 ? 2 : 0);
        long program = in.unsigned(4) + in.position();
        in.skip(version >= 4 ? 3 : 2);
        int lineBase = (int) in.signed(1);
        int lineRange = Math.max(1, in.u8());
        int[] operands = new int[in.u8()];
        for (int i = 1; i < operands.length; i++) {
            operands[i] = in.u8();
        }
        List<String> home = List.of(unit.root.text(DwarfAttribute.DIRECTORY).orElse(""));
        if (version >= 5) {
            files.addAll(described(in, described(in, home)));
        } else {
            readListed(in, home.get(0));
        }
        in.seek(program);
        while (in.position() < end) {
            int opcode = in.u8();
            if (opcode >= operands.length) {
                address += (opcode - operands.length) / lineRange;
                line += lineBase + (opcode - operands.length) % lineRange;
                emit();
            } else {
                runStandard(in, opcode, operands[opcode], (255 - operands.length) / lineRange);
            }
        }
    }

    private void runStandard(DwarfCursor in, int opcode, int operands, int constantStep) {
        switch (opcode) {
            case 0 -> runExtended(new DwarfCursor(in.block(in.uleb()), 0));
            case 1 -> emit();
            case 2 -> address += in.uleb();
            case 3 -> line += (int) in.sleb();
            case 4 -> file = in.uleb();
            case 8 -> address += constantStep;
            case 9 -> address += in.unsigned(2);
            default -> {
                for (int i = 0; i < operands; i++) {
                    in.uleb();
                }
            }
        }
    }

    private void runExtended(DwarfCursor in) {
        int opcode = in.u8();
        if (opcode == 1) {
            emit();
            previousAddress = 0;
            address = 0;
            file = 1;
            line = 1;
        } else if (opcode == 2) {
            address = in.unsigned(8);
            isDropped = address <= 1;
        }
    }

    private void emit() {
        if (!isDropped && previousAddress != 0 && address > previousAddress) {
            rows.put(previousAddress, new Row(address, previousFile, previousLine));
        }
        previousAddress = address;
        previousFile = file;
        previousLine = line;
    }

    /** Up to DWARF 4, where both lists count from one. */
    private void readListed(DwarfCursor in, String home) {
        List<String> directories = new ArrayList<>(List.of(home));
        for (String name = in.string(); !name.isEmpty(); name = in.string()) {
            directories.add(resolve(directories, 0, name));
        }
        files.add("");
        for (String name = in.string(); !name.isEmpty(); name = in.string()) {
            files.add(resolve(directories, in.uleb(), name));
            in.uleb();
            in.uleb();
        }
    }

    private List<String> described(DwarfCursor in, List<String> directories) {
        List<Abbreviation.Slot> format = new ArrayList<>();
        for (int count = in.u8(); count > 0; count--) {
            format.add(new Abbreviation.Slot((int) in.uleb(), (int) in.uleb(), 0));
        }
        List<String> paths = new ArrayList<>();
        for (long count = Math.min(in.uleb(), MOST_FILES); count > 0; count--) {
            String name = "";
            long directory = 0;
            for (Abbreviation.Slot slot : format) {
                FormValue value = FormValue.read(in, slot.form(), 0);
                name = slot.attribute() == PATH ? unit.string(value, "line") : name;
                directory = slot.attribute() == DIRECTORY_INDEX ? value.number() : directory;
            }
            paths.add(resolve(directories, directory, name));
        }
        return paths;
    }

    private static String resolve(List<String> directories, long index, String name) {
        String directory = index >= 0 && index < directories.size() ? directories.get((int) index) : "";
        return name.startsWith("/") || directory.isEmpty() || directory.equals(name) ? name : directory + "/" + name;
    }
}

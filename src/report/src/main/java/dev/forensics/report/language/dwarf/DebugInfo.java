package dev.forensics.report.language.dwarf;

import dev.forensics.linux.elf.ElfIndex;
import dev.forensics.report.process.ElfModule;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;

/** The debug data of one file. Addresses are those that the file gives, without a bias. */
public final class DebugInfo {
    private static final long LONGEST_UNIT = 0xFFFF_FFEFL;

    /** Finds the entry whose code holds an address. */
    private static final class CodeIndex {
        private record Span(long end, DebugEntry entry) {}

        private final NavigableMap<Long, Span> spans = new TreeMap<>();

        void add(DebugEntry entry) {
            for (AddressLists.Range range : AddressLists.codeOf(entry)) {
                if (range.low() > 1 && range.high() > range.low()) {
                    spans.put(range.low(), new Span(range.high(), entry));
                }
            }
        }

        Optional<DebugEntry> at(long address) {
            return Optional.ofNullable(spans.floorEntry(address))
                    .filter(span -> address < span.getValue().end)
                    .map(span -> span.getValue().entry);
        }
    }

    private final CodeIndex units = new CodeIndex();
    private final Map<DwarfUnit, CodeIndex> functions = new HashMap<>();
    private final Map<Long, List<SourceFrame>> frames = new HashMap<>();

    public static DebugInfo of(ElfModule file) {
        return new DebugInfo(name -> file.section(name).map(ElfIndex.Section::content));
    }

    /** @param file gives a section's bytes as they are stored */
    public DebugInfo(Function<String, Optional<ByteBuffer>> file) {
        DebugSections sections = new DebugSections(file);
        NavigableMap<Long, DwarfUnit> byOffset = new TreeMap<>();
        Map<Long, Map<Long, Abbreviation>> abbreviations = new HashMap<>();
        for (long start : unitOffsets(sections.at("info", 0))) {
            try {
                DwarfUnit unit = new DwarfUnit(sections, start, byOffset, abbreviations);
                byOffset.put(start, unit);
                units.add(unit.root);
            } catch (DamagedDwarfException e) {
                byOffset.remove(start);
            }
        }
    }

    private static List<Long> unitOffsets(DwarfCursor in) {
        List<Long> offsets = new ArrayList<>();
        try {
            while (in.hasMore()) {
                long start = in.position();
                long length = in.unsigned(4);
                in.skip(length == 0 || length > LONGEST_UNIT ? -1 : length);
                offsets.add(start);
            }
            return offsets;
        } catch (DamagedDwarfException e) {
            return offsets;
        }
    }

    /** The innermost inlined call comes first. Empty if nothing describes the address. */
    public List<SourceFrame> framesAt(long address) {
        return frames.computeIfAbsent(address, wanted -> {
            try {
                return units.at(wanted)
                        .flatMap(root -> functionsOf(root.unit()).at(wanted))
                        .map(function -> framesOf(function, wanted))
                        .orElse(List.of());
            } catch (DamagedDwarfException e) {
                return List.of();
            }
        });
    }

    private CodeIndex functionsOf(DwarfUnit unit) {
        return functions.computeIfAbsent(unit, wanted -> {
            CodeIndex index = new CodeIndex();
            wanted.functions().forEach(index::add);
            return index;
        });
    }

    private static List<SourceFrame> framesOf(DebugEntry host, long address) {
        LineTable lines = host.unit().lines();
        List<SourceFrame> found = new ArrayList<>();
        for (Optional<DebugEntry> next = Optional.of(host); next.isPresent(); ) {
            DebugEntry function = next.get();
            List<DebugEntry> variables = new ArrayList<>();
            next = collect(function, address, variables);
            Optional<LineTable.Row> place = next.isEmpty() ? lines.at(address) : next.map(DebugInfo::placeOfCall);
            found.add(
                    0,
                    new SourceFrame(
                            function,
                            host,
                            place.flatMap(row -> lines.file(row.file())).orElse(null),
                            place.map(LineTable.Row::line).orElse(0),
                            variables));
        }
        return found;
    }

    private static LineTable.Row placeOfCall(DebugEntry call) {
        return new LineTable.Row(
                0,
                call.number(DwarfAttribute.CALL_FILE).orElse(-1L),
                call.number(DwarfAttribute.CALL_LINE).orElse(0L).intValue());
    }

    /** Adds the variables that are in scope, and returns the inlined call that holds the address. */
    private static Optional<DebugEntry> collect(DebugEntry scope, long address, List<DebugEntry> variables) {
        variables.addAll(scope.children(DwarfTag.PARAMETER));
        variables.addAll(scope.children(DwarfTag.VARIABLE));
        for (DebugEntry child : scope.children()) {
            boolean isBlock = child.tag() == DwarfTag.BLOCK;
            if ((isBlock || child.tag() == DwarfTag.INLINED_CALL) && AddressLists.covers(child, address)) {
                Optional<DebugEntry> call = isBlock ? collect(child, address, variables) : Optional.of(child);
                if (call.isPresent()) {
                    return call;
                }
            }
        }
        return Optional.empty();
    }
}

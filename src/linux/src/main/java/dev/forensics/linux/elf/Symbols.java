package dev.forensics.linux.elf;

import dev.forensics.linux.elf.Headers.Part;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The functions that a symbol table defines.
 *
 * <pre>
 * symbol: | name:4 | binding and type:1 | 1 | section:2 | address:8 | size:8 |
 * </pre>
 */
final class Symbols {
    private static final int SYMBOL_BYTES = 24;
    private static final int STT_FUNC = 2;
    private static final int STT_GNU_IFUNC = 10;
    private static final long DT_HASH = 4;
    private static final long DT_STRTAB = 5;
    private static final long DT_SYMTAB = 6;
    private static final long DT_GNU_HASH = 0x6ffffef5;
    private static final int MAX_NAME_BYTES = 4096;

    private final Headers headers;
    private final Bytes bytes;
    private final long start;
    private final long end;
    private final long names;

    private Symbols(Headers headers, long start, long size, long names) {
        this.headers = headers;
        bytes = headers.bytes;
        this.start = start;
        end = bytes.holds(start, size) ? start + size : start;
        this.names = names;
    }

    static FunctionTable functions(Headers headers) {
        SortedFunctions functions = new SortedFunctions(headers);
        best(headers).addTo(functions);
        return functions.sort();
    }

    /** All symbols, or of a stripped file the exported ones. */
    static Symbols best(Headers headers) {
        Symbols all = ofSection(headers, Headers.SHT_SYMTAB);
        return all.isEmpty() ? dynamic(headers) : all;
    }

    Optional<String> functionNameAt(long address) {
        for (long at = start; at + SYMBOL_BYTES <= end; at += SYMBOL_BYTES) {
            if (Long.compareUnsigned(address - bytes.s64(at + 8), bytes.s64(at + 16)) < 0 && definesFunction(at)) {
                return Optional.of(bytes.string(names + bytes.u32(at), MAX_NAME_BYTES));
            }
        }
        return Optional.empty();
    }

    /** The exported symbols. Without section headers they are found as the loader finds them. */
    static Symbols dynamic(Headers headers) {
        Symbols symbols = ofSection(headers, Headers.SHT_DYNSYM);
        if (!symbols.isEmpty()) {
            return symbols;
        }
        long size = dynamicCount(headers) * SYMBOL_BYTES;
        return new Symbols(headers, dynamicTable(headers, DT_SYMTAB), size, dynamicTable(headers, DT_STRTAB));
    }

    Map<String, Long> functionOffsets() {
        Map<String, Long> offsets = new HashMap<>();
        // Names may overlap, so a hostile file could otherwise ask for far more memory than its size.
        long nameBudget = 2L * bytes.size();
        for (long at = start; at + SYMBOL_BYTES <= end && nameBudget > 0; at += SYMBOL_BYTES) {
            long offset = definesFunction(at) ? headers.offsetOf(bytes.s64(at + 8)) : -1;
            if (offset >= 0) {
                String name = bytes.string(names + bytes.u32(at), MAX_NAME_BYTES);
                nameBudget -= name.length();
                offsets.putIfAbsent(name, offset);
            }
        }
        return offsets;
    }

    /** The functions and variables, at their link-time addresses. */
    List<ElfSymbol> defined() {
        List<ElfSymbol> symbols = new ArrayList<>();
        long nameBudget = 2L * bytes.size();
        for (long at = start; at + SYMBOL_BYTES <= end && nameBudget > 0; at += SYMBOL_BYTES) {
            if (((bytes.u8(at + 4) & 0x0F) <= STT_FUNC && bytes.u16(at + 6) != 0) || definesFunction(at)) {
                String name = bytes.string(names + bytes.u32(at), MAX_NAME_BYTES);
                nameBudget -= name.length();
                symbols.add(new ElfSymbol(name, bytes.s64(at + 8), bytes.s64(at + 16), definesFunction(at)));
            }
        }
        return symbols;
    }

    private boolean isEmpty() {
        return start == end;
    }

    private void addTo(SortedFunctions functions) {
        for (long at = start; at + SYMBOL_BYTES <= end; at += SYMBOL_BYTES) {
            if (definesFunction(at)) {
                functions.add(bytes.s64(at + 8), bytes.s64(at + 16));
            }
        }
    }

    private boolean definesFunction(long symbol) {
        int type = bytes.u8(symbol + 4) & 0x0F;
        return (type == STT_FUNC || type == STT_GNU_IFUNC) && bytes.u16(symbol + 6) != 0;
    }

    private static Symbols ofSection(Headers headers, int type) {
        Part table = Headers.firstOfType(headers.sections, type);
        if (table == null || table.link() >= headers.sections.size()) {
            return new Symbols(headers, 0, 0, 0);
        }
        long names = headers.sections.get((int) table.link()).offset();
        return new Symbols(headers, table.offset(), table.size(), names);
    }

    /** The file offset of the table that a dynamic entry points to, or -1. */
    private static long dynamicTable(Headers headers, long tag) {
        Part dynamic = Headers.firstOfType(headers.programParts, Headers.PT_DYNAMIC);
        if (dynamic != null) {
            for (long at = dynamic.offset(); at < dynamic.end() && headers.bytes.s64(at) != 0; at += 16) {
                if (headers.bytes.s64(at) == tag) {
                    return headers.offsetOf(headers.bytes.s64(at + 8));
                }
            }
        }
        return -1;
    }

    /** Only the hash tables tell how many symbols there are: GNU's by where its last chain ends. */
    private static long dynamicCount(Headers headers) {
        Bytes bytes = headers.bytes;
        long classic = dynamicTable(headers, DT_HASH);
        if (classic >= 0) {
            return bytes.u32(classic + 4);
        }
        long gnu = dynamicTable(headers, DT_GNU_HASH);
        long buckets = gnu + 16 + 8 * bytes.u32(gnu + 8);
        long chains = buckets + 4 * bytes.u32(gnu);
        if (gnu < 0 || !bytes.holds(chains, 0)) {
            return 0;
        }
        long last = 0;
        for (long at = buckets; at < chains; at += 4) {
            last = Math.max(last, bytes.u32(at));
        }
        long at = chains + 4 * (last - bytes.u32(gnu + 4));
        for (; bytes.holds(at, 4) && (bytes.s32(at) & 1) == 0; at += 4) {
            last++;
        }
        return last + 1;
    }
}

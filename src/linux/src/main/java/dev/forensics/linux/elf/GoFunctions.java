package dev.forensics.linux.elf;

import dev.forensics.linux.elf.Headers.Part;

/**
 * Function ranges from the table that the runtime of Go 1.18 or later needs, and that stripping therefore leaves.
 *
 * <pre>
 * header: | magic:4 | 0:2 | 1 | 8 | count:8 | 8 | text address:8 | 32 | distance to the table:8 |
 * table:  count + 1 times | distance from the text address:4 | 4 |
 * </pre>
 *
 * Newer linkers leave the text address zero. It then comes from the runtime's module record, which starts with a
 * pointer to the header.
 */
final class GoFunctions implements FunctionTable {
    private static final long HEADER_1_18 = 0x0801_0000_FFFF_FFF0L;
    private static final long HEADER_1_20 = 0x0801_0000_FFFF_FFF1L;
    private static final int MODULE_LOWEST_PC = 160;
    private static final int MODULE_TEXT = 176;
    private static final int RELOCATION_BYTES = 24;
    private static final int R_X86_64_RELATIVE = 8;
    private static final int MAX_ATTEMPTS = 8;

    private final Headers headers;
    private final Bytes bytes;
    private final long headerAddress;
    private final long table;
    private final int count;
    private final long text;

    private GoFunctions(Headers headers, long header, long headerAddress) {
        this.headers = headers;
        this.headerAddress = headerAddress;
        bytes = headers.bytes;
        table = header + bytes.s64(header + 64);
        long claimed = bytes.s64(header + 8);
        long stated = pointerAt(headerAddress + 24);
        text = stated != 0 ? stated : textOf(findModule());
        boolean fits = claimed > 0 && claimed < bytes.size() && bytes.holds(table, claimed * 8 + 4);
        count = fits && headers.codeSegmentAt(headers.offsetOf(text)) != null ? (int) claimed : 0;
    }

    static FunctionTable read(Headers headers) {
        Part section = headers.section(".gopclntab");
        if (section != null && isHeader(headers.bytes.s64(section.offset()))) {
            return new GoFunctions(headers, section.offset(), section.address());
        }
        boolean mayBeGo = headers.sections.isEmpty() || headers.section(".go.buildinfo") != null;
        return mayBeGo ? search(headers) : new SortedFunctions(headers);
    }

    /** An external linker merges the table into another section. */
    private static FunctionTable search(Headers headers) {
        int attempts = 0;
        long at = 0;
        for (LoadSegment segment : headers.segments) {
            for (at = Math.max(at, segment.fileOffset() & -8); at < segment.fileEnd(); at += 8) {
                if (isHeader(headers.bytes.s64(at)) && attempts++ < MAX_ATTEMPTS) {
                    GoFunctions found = new GoFunctions(headers, at, segment.address() + at - segment.fileOffset());
                    if (found.count > 0) {
                        return found;
                    }
                }
            }
        }
        return new SortedFunctions(headers);
    }

    private static boolean isHeader(long word) {
        return word == HEADER_1_18 || word == HEADER_1_20;
    }

    private long textOf(long module) {
        return module == 0 ? 0 : pointerAt(module + MODULE_TEXT);
    }

    /** The address of the module record, or zero. */
    long findModule() {
        int attempts = 0;
        long at = 0;
        for (LoadSegment segment : headers.segments) {
            for (at = Math.max(at, segment.fileOffset() & -8); at < segment.fileEnd(); at += 8) {
                if (bytes.s64(at) == headerAddress && attempts++ < MAX_ATTEMPTS) {
                    boolean isAddend = bytes.s64(at - 8) == R_X86_64_RELATIVE;
                    long module = isAddend ? bytes.s64(at - 16) : segment.address() + at - segment.fileOffset();
                    long found = pointerAt(module + MODULE_TEXT);
                    if (found != 0 && pointerAt(module + MODULE_LOWEST_PC) == found + bytes.u32(table)) {
                        return module;
                    }
                }
            }
        }
        return 0;
    }

    /** A pointer's link-time value, which a position-independent file may keep only in its relocation. */
    long pointerAt(long address) {
        long offset = headers.offsetOf(address);
        long stored = offset < 0 ? 0 : bytes.s64(offset);
        Part relocations = Headers.firstOfType(headers.sections, Headers.SHT_RELA);
        if (stored == 0 && relocations != null) {
            for (long at = relocations.offset(); at < relocations.end(); at += RELOCATION_BYTES) {
                if (bytes.s64(at) == address && bytes.s64(at + 8) == R_X86_64_RELATIVE) {
                    return bytes.s64(at + 16);
                }
            }
        }
        return stored;
    }

    @Override
    public int count() {
        return count;
    }

    @Override
    public long start(int index) {
        return text + bytes.u32(table + 8L * index);
    }

    @Override
    public long length(int index) {
        return start(index + 1) - start(index);
    }
}

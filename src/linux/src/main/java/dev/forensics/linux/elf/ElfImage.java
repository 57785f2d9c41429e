package dev.forensics.linux.elf;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * An x86-64 ELF file, read in place and only as far as it is asked, because a recorded process waits meanwhile. The
 * file is untrusted: damage gives fewer answers, never an exception. Safe for use by several threads.
 */
public final class ElfImage {

    /** Where function ranges come from, best first. */
    private enum Source {
        UNWIND_TABLES,
        GO,
        SYMBOLS
    }

    private final Headers headers;
    private final Map<Source, FunctionTable> tables = new EnumMap<>(Source.class);

    private ElfImage(Headers headers) {
        this.headers = headers;
    }

    /** Reads the bytes from the buffer's position to its limit: a whole file, or a copy of the vDSO. */
    public static Optional<ElfImage> parse(ByteBuffer wholeFile) {
        Bytes bytes = new Bytes(wholeFile);
        return Headers.describeX86Elf64(bytes) ? Optional.of(new ElfImage(new Headers(bytes))) : Optional.empty();
    }

    /** A new read-only, little-endian view of the file. */
    public ByteBuffer bytes() {
        return headers.bytes.view();
    }

    public List<LoadSegment> segments() {
        return headers.segments;
    }

    /** The executable segment that holds a file offset. */
    public Optional<LoadSegment> codeSegmentAt(long fileOffset) {
        return Optional.ofNullable(headers.codeSegmentAt(fileOffset));
    }

    /** Where the file holds the byte at a link-time address. */
    public OptionalLong fileOffsetOf(long address) {
        long offset = headers.offsetOf(address);
        return offset < 0 ? OptionalLong.empty() : OptionalLong.of(offset);
    }

    /** The file offset of the entry point. A library has none. */
    public OptionalLong entryPoint() {
        return headers.entryAddress() == 0 ? OptionalLong.empty() : fileOffsetOf(headers.entryAddress());
    }

    /** The file offset of each exported function. Of a name with several versions, the first. */
    public Map<String, Long> dynamicFunctions() {
        return Symbols.dynamic(headers).functionOffsets();
    }

    /** The function that holds a file offset, by the unwind tables, else Go's table, else the symbols. */
    public Optional<FunctionRange> functionAt(long fileOffset) {
        LoadSegment segment = headers.codeSegmentAt(fileOffset);
        if (segment == null) {
            return Optional.empty();
        }
        long bias = segment.address() - segment.fileOffset();
        for (Source source : Source.values()) {
            FunctionTable table = table(source);
            int index = table.floor(fileOffset + bias);
            if (index >= 0) {
                long start = table.start(index) - bias;
                long end = start + table.length(index);
                if (segment.fileOffset() <= start
                        && start <= fileOffset
                        && fileOffset < end
                        && end <= segment.fileEnd()) {
                    return Optional.of(new FunctionRange(start, end));
                }
            }
        }
        return Optional.empty();
    }

    /** The file offsets of function symbols without a size, as hand-written assembly often leaves them. */
    public List<Long> unsizedFunctions() {
        FunctionTable symbols = table(Source.SYMBOLS);
        List<Long> offsets = new ArrayList<>();
        for (int i = 0; i < symbols.count(); i++) {
            long offset = symbols.length(i) == 0 ? headers.offsetOf(symbols.start(i)) : -1;
            if (offset >= 0) {
                offsets.add(offset);
            }
        }
        return offsets;
    }

    public boolean hasSection(String name) {
        return headers.section(name) != null;
    }

    public boolean hasFunctionStarts() {
        for (Source source : Source.values()) {
            if (table(source).count() > 0) {
                return true;
            }
        }
        return false;
    }

    private synchronized FunctionTable table(Source source) {
        FunctionTable table = tables.get(source);
        if (table == null) {
            table = switch (source) {
                case UNWIND_TABLES -> EhFrame.read(headers);
                case GO -> GoFunctions.read(headers);
                case SYMBOLS -> Symbols.functions(headers);
            };
            tables.put(source, table);
        }
        return table;
    }
}

package dev.forensics.report.language.dwarf;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;

/** The {@code .debug_} sections of one file, each inflated when it is first needed. A missing one is empty. */
final class DebugSections {
    private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);
    private static final int ELFCOMPRESS_ZLIB = 1;
    private static final int COMPRESSION_HEADER_BYTES = 24;
    private static final int LARGEST = 256 << 20;
    private static final int BEST_RATIO = 1032;

    private final Function<String, Optional<ByteBuffer>> file;
    private final Map<String, ByteBuffer> sections = new HashMap<>();

    DebugSections(Function<String, Optional<ByteBuffer>> file) {
        this.file = file;
    }

    /** For a name such as {@code info}. */
    DwarfCursor at(String name, long offset) {
        return new DwarfCursor(sections.computeIfAbsent(name, this::load), offset);
    }

    private ByteBuffer load(String name) {
        ByteBuffer stored = file.apply(".debug_" + name).orElse(EMPTY).slice().order(ByteOrder.LITTLE_ENDIAN);
        return isCompressed(stored) ? inflate(stored) : stored;
    }

    /** The compression header, with its small alignment, and then zlib's own. */
    private static boolean isCompressed(ByteBuffer stored) {
        return stored.limit() > COMPRESSION_HEADER_BYTES + 2
                && stored.getLong(0) == ELFCOMPRESS_ZLIB
                && Long.compareUnsigned(stored.getLong(16), 16) <= 0
                && stored.get(COMPRESSION_HEADER_BYTES) == 0x78;
    }

    private static ByteBuffer inflate(ByteBuffer stored) {
        long size = stored.getLong(8);
        if (size < 0 || size > Math.min(LARGEST, (long) stored.limit() * BEST_RATIO)) {
            return EMPTY;
        }
        Inflater inflater = new Inflater();
        try {
            inflater.setInput(stored.position(COMPRESSION_HEADER_BYTES));
            ByteBuffer inflated = ByteBuffer.allocate((int) size);
            inflater.inflate(inflated);
            return inflated.flip();
        } catch (DataFormatException e) {
            return EMPTY;
        } finally {
            inflater.end();
        }
    }
}

package dev.forensics.linux.glibc;

import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.LongUnaryOperator;

/**
 * Where a thread keeps each object's thread-local variables. The program's own lie just below the thread pointer. For a
 * library's, glibc exports where its private link map keeps the two fields that tell.
 */
public final class ThreadLocalBlocks {
    private static final String OFFSET_FIELD = "_thread_db_link_map_l_tls_offset";
    private static final String MODULE_FIELD = "_thread_db_link_map_l_tls_modid";

    /** The symbols whose addresses it needs. */
    public static final List<String> SYMBOLS = List.of(OFFSET_FIELD, MODULE_FIELD);

    private static final int VECTOR_AT = 8;
    private static final int VECTOR_ENTRY_BYTES = 16;

    private final LongUnaryOperator words;
    private final Map<String, Long> symbols;

    /** {@code words} reads the program's memory, and {@code symbols} has those of {@link #SYMBOLS} that were found. */
    public ThreadLocalBlocks(LongUnaryOperator words, Map<String, Long> symbols) {
        this.words = words;
        this.symbols = symbols;
    }

    /** From the program's PT_TLS header. */
    public static long ofProgram(long threadPointer, long address, long bytes, long alignment) {
        return threadPointer - bytes - (-(address + bytes) & Math.max(0, alignment - 1));
    }

    /** Empty if the thread has none yet. */
    public OptionalLong ofLibrary(long threadPointer, long linkMap) {
        long staticOffset = field(linkMap, OFFSET_FIELD);
        if (staticOffset > 0) {
            return OptionalLong.of(threadPointer - staticOffset);
        }
        long module = field(linkMap, MODULE_FIELD);
        long vector = words.applyAsLong(threadPointer + VECTOR_AT);
        long block = module > 0 && module <= words.applyAsLong(vector - VECTOR_ENTRY_BYTES)
                ? words.applyAsLong(vector + module * VECTOR_ENTRY_BYTES)
                : 0;
        return block > 0 ? OptionalLong.of(block) : OptionalLong.empty();
    }

    /** A description is three 32-bit words: the size in bits, a count and the offset. Zero if there is none. */
    private long field(long linkMap, String symbol) {
        Long description = symbols.get(symbol);
        return description == null
                ? 0
                : words.applyAsLong(linkMap + (int) words.applyAsLong(description + 2 * Integer.BYTES));
    }
}

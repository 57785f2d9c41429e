package dev.forensics.debug.gdb.inferior;

import dev.forensics.debug.travel.ProgramState;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.cpu.Registers;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/**
 * Finds thread-local variables without libthread_db, which would be code from the incident. The program's own lie just
 * below the thread pointer. For a library's, glibc exports where its private link map keeps the two fields that tell.
 */
public final class ThreadLocals {
    private static final String OFFSET_FIELD = "_thread_db_link_map_l_tls_offset";
    private static final String MODULE_FIELD = "_thread_db_link_map_l_tls_modid";

    /** The symbols whose addresses it needs. */
    public static final List<String> SYMBOLS = List.of(OFFSET_FIELD, MODULE_FIELD);

    private static final int VECTOR_AT = 8;
    private static final int VECTOR_ENTRY_BYTES = 16;

    private final Inferior target;
    private final Map<String, Long> symbols = new HashMap<>();

    public ThreadLocals(Inferior target) {
        this.target = target;
    }

    public void learn(String symbol, long address) {
        symbols.put(symbol, address);
    }

    /** Where a thread's block for an object begins. Empty if it has none yet. */
    public OptionalLong blockOf(ThreadImage thread, long linkMap) {
        ProgramState state = target.state();
        long pointer = thread.registers().get(Registers.FS_BASE);
        if (pointer == 0) {
            return OptionalLong.empty();
        }
        LoadedProgram program = new LoadedProgram(state, target.auxiliaryVector());
        if (linkMap == 0 || program.linkMaps().stream().limit(1).anyMatch(main -> main.address() == linkMap)) {
            return program.header(LoadedProgram.PT_TLS).stream()
                    .mapToLong(block -> pointer
                            - block.memoryBytes()
                            - (-(block.address() + block.memoryBytes()) & Math.max(0, block.alignment() - 1)))
                    .findFirst();
        }
        long staticOffset = field(linkMap, OFFSET_FIELD);
        if (staticOffset > 0) {
            return OptionalLong.of(pointer - staticOffset);
        }
        long module = field(linkMap, MODULE_FIELD);
        long vector = state.readLong(pointer + VECTOR_AT);
        long block = module > 0 && module <= state.readLong(vector - VECTOR_ENTRY_BYTES)
                ? state.readLong(vector + module * VECTOR_ENTRY_BYTES)
                : 0;
        return block > 0 ? OptionalLong.of(block) : OptionalLong.empty();
    }

    /** A description is three 32-bit words: the size in bits, a count and the offset. Zero if there is none. */
    private long field(long linkMap, String symbol) {
        Long description = symbols.get(symbol);
        ProgramState state = target.state();
        return description == null
                ? 0
                : state.readLong(linkMap + (int) state.readLong(description + 2 * Integer.BYTES));
    }
}

package dev.forensics.debug.gdb.inferior;

import dev.forensics.debug.travel.ProgramState;
import dev.forensics.linux.glibc.ThreadLocalBlocks;
import dev.forensics.trace.checkpoint.ThreadImage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/** Finds thread-local variables without libthread_db, which would be code from the incident. */
public final class ThreadLocals {
    /** The symbols whose addresses it needs. */
    public static final List<String> SYMBOLS = ThreadLocalBlocks.SYMBOLS;

    private final Inferior inferior;
    private final Map<String, Long> symbols = new HashMap<>();

    public ThreadLocals(Inferior inferior) {
        this.inferior = inferior;
    }

    public void learn(String symbol, long address) {
        symbols.put(symbol, address);
    }

    /** Where a thread's block for an object begins. Empty if it has none yet. */
    public OptionalLong blockOf(ThreadImage thread, long linkMap) {
        ProgramState state = inferior.state();
        long pointer = thread.registers().threadPointer();
        if (pointer == 0) {
            return OptionalLong.empty();
        }
        LoadedProgram program = new LoadedProgram(state, inferior.auxiliaryVector());
        if (linkMap == 0 || program.linkMaps().stream().limit(1).anyMatch(main -> main.address() == linkMap)) {
            return program.header(LoadedProgram.PT_TLS).stream()
                    .mapToLong(block -> ThreadLocalBlocks.ofProgram(
                            pointer, block.address(), block.memoryBytes(), block.alignment()))
                    .findFirst();
        }
        return new ThreadLocalBlocks(state::readLong, symbols).ofLibrary(pointer, linkMap);
    }
}

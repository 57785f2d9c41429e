package dev.forensics.x86.dataflow;

import java.util.List;
import java.util.Optional;

/** A thread and its memory at one moment, as a core file has them. */
public interface StillThread {
    /** Shorter than asked where the memory ends. */
    byte[] read(long address, int length);

    boolean isMapped(long address);

    Optional<ValueLocation.InMemory> functionAround(long pc);

    /** The calls that have not returned, the innermost first. Inlined functions and tail calls have none. */
    List<CallerFrame> callers();
}

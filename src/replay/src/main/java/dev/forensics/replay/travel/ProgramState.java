package dev.forensics.replay.travel;

import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ThreadImage;
import java.util.List;
import java.util.Optional;

/** A stopped process as the program itself would see it. */
public interface ProgramState {
    List<ThreadImage> threads();

    /** Without the recorder's changes to the code. Shorter than asked where the memory ends. */
    byte[] read(long address, int length);

    List<Mapping> mappings();

    /** Zero where there is no memory. */
    default long readLong(long address) {
        return ProcessMemory.littleEndian(Long.BYTES)
                .put(read(address, Long.BYTES))
                .getLong(0);
    }

    default Optional<ThreadImage> thread(int tid) {
        return threads().stream().filter(thread -> thread.tid() == tid).findFirst();
    }
}

package dev.forensics.debug.travel;

import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ThreadImage;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;

/** A stopped process as the program itself would see it. */
public interface ProgramState {
    int LONGEST_PATH = 4096;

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

    /** Up to its terminating zero, or as far as it can be read. */
    default String readPath(long address) {
        return new String(read(address, LONGEST_PATH), StandardCharsets.UTF_8).split("\0", 2)[0];
    }

    default Optional<Mapping> mappingAt(long address) {
        return mappings().stream().filter(mapping -> mapping.contains(address)).findFirst();
    }

    default Optional<ThreadImage> thread(int tid) {
        return threads().stream().filter(thread -> thread.tid() == tid).findFirst();
    }
}

package dev.forensics.record.code;

import dev.forensics.x86.code.Patch;
import java.util.List;

/** Changes a process's code, and tells the recording where that is needed. It throws if it cannot. */
@FunctionalInterface
public interface CodeWriter {
    void write(long address, byte[] bytes);

    /** Makes all the patches in one write of {@code bytes}, whose other bytes are what stands there already. */
    default void writeTogether(long address, byte[] bytes, List<Patch> patches) {
        write(address, bytes);
    }
}

package dev.forensics.record.code;

/** Changes a process's code, and tells the recording where that is needed. It throws if it cannot. */
@FunctionalInterface
public interface CodeWriter {
    void write(long address, byte[] bytes);
}

package dev.forensics.linux.x86;

/** Reads a process's code as it is now, earlier rewrites included. */
@FunctionalInterface
public interface CodeReader {
    byte[] read(long address, int length);
}

package dev.forensics.x86.code;

/** Reads a process's code as it is now, earlier rewrites included. */
@FunctionalInterface
public interface CodeReader {
    byte[] read(long address, int length);
}

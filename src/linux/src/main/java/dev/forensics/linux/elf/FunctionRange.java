package dev.forensics.linux.elf;

/** The file offsets of a function's first byte and of the byte after its last. */
public record FunctionRange(long start, long end) {}

package dev.forensics.trace.syscall;

/** One argument of a call. */
public record Argument(ArgumentType type, String name) {}

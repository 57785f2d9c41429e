package dev.forensics.x86.code;

import java.util.List;

/** The trampoline, to be written first, and the patches at run-time addresses, to be written in their order. */
@SuppressWarnings("ArrayRecordComponent")
public record Rewrite(byte[] trampoline, List<Patch> patches, CallRoute route) {}

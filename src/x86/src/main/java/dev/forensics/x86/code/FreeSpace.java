package dev.forensics.x86.code;

import java.util.OptionalLong;

/** The parts of an address space where a probe may be mapped. */
public interface FreeSpace {
    boolean isFree(long start, long end);

    /** The page-aligned start of that many free bytes, as near to an address as possible. */
    OptionalLong findNear(long address, long bytes);
}

package dev.forensics.record.memory;

import dev.forensics.linux.sys.Kernel;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;

/**
 * Tells whether a page has changed. Two checksums with different polynomials make one of 64 bits, and the CPU computes
 * them even where the JVM runs without its optimising compiler, as in the daemon.
 */
final class PageHash {
    private final CRC32 high = new CRC32();
    private final CRC32C low = new CRC32C();

    /** Never zero. */
    long of(byte[] content, int at) {
        high.reset();
        low.reset();
        high.update(content, at, Kernel.PAGE_BYTES);
        low.update(content, at, Kernel.PAGE_BYTES);
        long hash = high.getValue() << Integer.SIZE | low.getValue();
        return hash == 0 ? 1 : hash;
    }
}

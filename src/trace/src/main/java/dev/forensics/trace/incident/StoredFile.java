package dev.forensics.trace.incident;

import dev.forensics.linux.sys.RangeSet;
import java.nio.file.Path;

/** The content of a file that the recorded program had mapped. Thread-safe. */
public interface StoredFile {
    long size();

    /** Gives zeros past the end. */
    void read(long position, byte[] into, int offset, int length);

    /** The whole pages in a range outside which it has only zeros. */
    RangeSet data(long position, long length);

    /** Creates or replaces {@code target}, leaving holes where whole blocks are zero. */
    void copyTo(Path target);
}

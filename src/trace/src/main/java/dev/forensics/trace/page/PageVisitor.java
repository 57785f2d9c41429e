package dev.forensics.trace.page;

/** Receives runs of adjacent pages. */
@FunctionalInterface
public interface PageVisitor {
    /** The array is valid only during the call. */
    void visit(long address, byte[] data, int offset, int pageCount);
}

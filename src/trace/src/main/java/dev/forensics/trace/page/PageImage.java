package dev.forensics.trace.page;

/** The pages of one space at one point of a recording. Immutable and thread-safe. */
public interface PageImage {
    int PAGE_SIZE = 4096;

    /** Copies the whole page at an aligned address, or returns false if the image has none there. */
    boolean read(long address, byte[] into, int offset);

    /** Visits each page inside the sorted start,end pairs once, in the order in which the pages are stored. */
    void forEach(long[] ranges, PageVisitor visitor);
}

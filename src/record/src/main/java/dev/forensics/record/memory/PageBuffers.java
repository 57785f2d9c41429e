package dev.forensics.record.memory;

import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.record.ring.Journal;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;

/** The arrays in which pages travel to the ring. Large ones are used again until the next garbage collection. */
final class PageBuffers {
    static final int BATCH_BYTES = ProcessMemory.MAX_PAGES_PER_READ * Kernel.PAGE_BYTES;

    private static final Deque<WeakReference<byte[]>> SPARE = new ConcurrentLinkedDeque<>();

    private PageBuffers() {}

    /** It may be longer, and hold anything. */
    static byte[] take(int pages) {
        if (isSmall(pages)) {
            return new byte[pages * Kernel.PAGE_BYTES];
        }
        for (WeakReference<byte[]> spare; (spare = SPARE.pollFirst()) != null; ) {
            byte[] buffer = spare.get();
            if (buffer != null) {
                return buffer;
            }
        }
        return new byte[BATCH_BYTES];
    }

    private static boolean isSmall(int pages) {
        return pages < ProcessMemory.MAX_PAGES_PER_READ / 4;
    }

    static void giveBack(byte[] buffer) {
        if (buffer.length == BATCH_BYTES) {
            SPARE.addFirst(new WeakReference<>(buffer));
        }
    }

    /** Says whether the page at {@code at} is to be stored. */
    @FunctionalInterface
    interface Filter {
        boolean accepts(long key, byte[] content, int at);
    }

    /** Gives the ring the pages that {@code filter} accepts. Both arrays are used up. */
    static void store(Journal journal, long space, long[] keys, byte[] content, Filter filter) {
        int count = 0;
        for (int i = 0; i < keys.length; i++) {
            if (filter.accepts(keys[i], content, i * Kernel.PAGE_BYTES)) {
                if (count < i) {
                    keys[count] = keys[i];
                    System.arraycopy(
                            content, i * Kernel.PAGE_BYTES, content, count * Kernel.PAGE_BYTES, Kernel.PAGE_BYTES);
                }
                count++;
            }
        }
        boolean isMostlyEmpty = isSmall(count) && content.length > count * Kernel.PAGE_BYTES;
        byte[] pages = isMostlyEmpty ? Arrays.copyOf(content, count * Kernel.PAGE_BYTES) : content;
        if (isMostlyEmpty) {
            giveBack(content);
        }
        if (count > 0) {
            long[] accepted = Arrays.copyOf(keys, count);
            int segment = journal.segment();
            journal.writer()
                    .submit(
                            pages.length,
                            ring -> ring.appendPages(segment, space, accepted, pages),
                            () -> giveBack(pages));
        }
    }
}

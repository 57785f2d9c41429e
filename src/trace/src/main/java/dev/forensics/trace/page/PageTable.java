package dev.forensics.trace.page;

import java.io.IOException;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * A sorted map from a page's address to a non-zero long, at about 12 bytes a page.
 *
 * <p>Values sit in blocks of 32 adjacent pages. A copy shares its blocks with the original and clones one when it first
 * changes it, so a table that has been copied must not change any more.
 */
public final class PageTable {
    public static final long ABSENT = 0;

    private static final int BLOCK_SHIFT = 5;
    private static final int BLOCK_PAGES = 1 << BLOCK_SHIFT;
    private static final long END_PAGE = 1L << (Long.SIZE - PageAddresses.PAGE_SHIFT);

    private final Object identity = new Object();
    private final NavigableMap<Long, Block> blocks;
    private long pageCount;

    @FunctionalInterface
    public interface Visitor {
        void visit(long address, long value) throws IOException;
    }

    private static final class Block {
        final Object owner;
        final long[] values;

        Block(Object owner, long[] values) {
            this.owner = owner;
            this.values = values;
        }
    }

    public PageTable() {
        blocks = new TreeMap<>();
    }

    public PageTable(PageTable original) {
        blocks = new TreeMap<>(original.blocks);
        pageCount = original.pageCount;
    }

    public long pageCount() {
        return pageCount;
    }

    public int blockCount() {
        return blocks.size();
    }

    public long get(long address) {
        long page = address >>> PageAddresses.PAGE_SHIFT;
        Block block = blocks.get(page >> BLOCK_SHIFT);
        return block == null ? ABSENT : block.values[(int) (page % BLOCK_PAGES)];
    }

    public void put(long address, long value) {
        long page = address >>> PageAddresses.PAGE_SHIFT;
        long[] values = writable(page >> BLOCK_SHIFT);
        int index = (int) (page % BLOCK_PAGES);
        if (values[index] == ABSENT) {
            pageCount++;
        }
        values[index] = value;
    }

    /** Removes the pages outside the sorted start,end pairs. */
    public void retain(long[] ranges) {
        long from = 0;
        for (int i = 0; i < ranges.length; i += 2) {
            remove(from, PageAddresses.pageAtOrAfter(ranges[i]));
            from = PageAddresses.pageAtOrAfter(ranges[i + 1]);
        }
        remove(from, END_PAGE);
    }

    public void forEach(Visitor visitor) throws IOException {
        visit(0, END_PAGE, visitor);
    }

    public void forEach(long[] ranges, Visitor visitor) throws IOException {
        for (int i = 0; i < ranges.length; i += 2) {
            visit(PageAddresses.pageAtOrAfter(ranges[i]), PageAddresses.pageAtOrAfter(ranges[i + 1]), visitor);
        }
    }

    private void visit(long fromPage, long toPage, Visitor visitor) throws IOException {
        for (Map.Entry<Long, Block> entry : blocks.subMap(fromPage >> BLOCK_SHIFT, true, toPage >> BLOCK_SHIFT, true)
                .entrySet()) {
            long first = entry.getKey() << BLOCK_SHIFT;
            long[] values = entry.getValue().values;
            for (long page = Math.max(first, fromPage); page < Math.min(first + BLOCK_PAGES, toPage); page++) {
                long value = values[(int) (page - first)];
                if (value != ABSENT) {
                    visitor.visit(page << PageAddresses.PAGE_SHIFT, value);
                }
            }
        }
    }

    private void remove(long fromPage, long toPage) {
        Long key = fromPage < toPage ? blocks.ceilingKey(fromPage >> BLOCK_SHIFT) : null;
        for (; key != null && (key << BLOCK_SHIFT) < toPage; key = blocks.higherKey(key)) {
            long first = key << BLOCK_SHIFT;
            long[] values = writable(key);
            boolean empty = true;
            for (int i = 0; i < BLOCK_PAGES; i++) {
                if (values[i] != ABSENT && first + i >= fromPage && first + i < toPage) {
                    values[i] = ABSENT;
                    pageCount--;
                }
                empty &= values[i] == ABSENT;
            }
            if (empty) {
                blocks.remove(key);
            }
        }
    }

    private long[] writable(long key) {
        Block block = blocks.get(key);
        if (block == null || !block.owner.equals(identity)) {
            block = new Block(identity, block == null ? new long[BLOCK_PAGES] : block.values.clone());
            blocks.put(key, block);
        }
        return block.values;
    }
}

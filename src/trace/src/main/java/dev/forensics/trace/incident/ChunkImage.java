package dev.forensics.trace.incident;

import dev.forensics.trace.frame.FormatLimits;
import dev.forensics.trace.frame.Frame;
import dev.forensics.trace.page.PageAddresses;
import dev.forensics.trace.page.PageImage;
import dev.forensics.trace.page.PageTable;
import dev.forensics.trace.page.PageVisitor;
import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Map;
import java.util.stream.IntStream;

/** A page image whose table says, for each page, which chunk holds it and where. */
final class ChunkImage implements PageImage {
    private static final int PER_CHUNK = FormatLimits.MAX_PAGES_PER_CHUNK;

    private final FrameSource source;
    private final IncidentIndex catalog;
    private final PageTable table;

    ChunkImage(FrameSource source, IncidentIndex catalog, PageTable table) {
        this.source = source;
        this.catalog = catalog;
        this.table = table;
    }

    /** The table's value for a page: its place among all chunks, plus one to keep it from being zero. */
    static long tableValue(int chunkIndex, int pageIndex) {
        return (long) chunkIndex * PER_CHUNK + pageIndex + 1;
    }

    @Override
    public boolean read(long address, byte[] into, int offset) {
        PageAddresses.requireAligned(address);
        long value = table.get(address);
        if (value == PageTable.ABSENT) {
            return false;
        }
        int place = (int) (value - 1);
        byte[] pages = source.cachedPayload(catalog.chunk(place / PER_CHUNK));
        System.arraycopy(pages, place % PER_CHUNK * PAGE_SIZE, into, offset, PAGE_SIZE);
        return true;
    }

    @Override
    public void forEach(long[] ranges, PageVisitor visitor) {
        PageAddresses.requireSortedRanges(ranges);
        try {
            IntStream.Builder wanted = IntStream.builder();
            table.forEach(ranges, (address, value) -> wanted.add((int) (value - 1)));
            int[] places = wanted.build().toArray();
            Arrays.sort(places);
            visit(places, visitor);
        } catch (IOException e) {
            throw source.failure(e);
        }
    }

    /** Sets the bit of each page inside the ranges, in the set of the chunk that holds it. */
    void mark(long[] ranges, Map<Integer, BitSet> pagesByChunk) throws IOException {
        table.forEach(ranges, (address, value) -> {
            int place = (int) (value - 1);
            pagesByChunk
                    .computeIfAbsent(place / PER_CHUNK, chunk -> new BitSet())
                    .set(place % PER_CHUNK);
        });
    }

    private void visit(int[] places, PageVisitor visitor) throws IOException {
        byte[] pages = {};
        long[] addresses = {};
        int loadedChunk = -1;
        int next = 0;
        while (next < places.length) {
            int place = places[next];
            if (place / PER_CHUNK != loadedChunk) {
                loadedChunk = place / PER_CHUNK;
                Frame frame = catalog.chunk(loadedChunk).read(source.file);
                if (pages.length < frame.header.rawLength()) {
                    pages = new byte[frame.header.rawLength()];
                }
                frame.decompressInto(pages);
                addresses = frame.addresses();
            }
            int first = place % PER_CHUNK;
            int count = 1;
            while (next + count < places.length
                    && first + count < addresses.length
                    && places[next + count] == place + count
                    && addresses[first + count] == addresses[first] + (long) count * PAGE_SIZE) {
                count++;
            }
            visitor.visit(addresses[first], pages, first * PAGE_SIZE, count);
            next += count;
        }
    }
}

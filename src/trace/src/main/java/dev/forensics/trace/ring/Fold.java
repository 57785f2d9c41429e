package dev.forensics.trace.ring;

import dev.forensics.trace.disk.DataFile;
import dev.forensics.trace.frame.Frame;
import dev.forensics.trace.frame.FrameType;
import dev.forensics.trace.page.PageImage;
import dev.forensics.trace.page.PageTable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * The next state of the base image, in the making.
 *
 * <p>Segments are read twice. The first pass looks only at addresses, and marks each page with the negated position of
 * its newest version. That tells what the result will cost before anything is written, and the second pass stores
 * only the versions that are still marked: none that was overwritten, and none of a process that has gone.
 */
final class Fold {
    private final Map<Long, PageTable> spaces;
    private final Set<Long> copiedSpaces = new HashSet<>();
    private final List<Segment> segments = new ArrayList<>();
    private final BitSet usedSlots;
    private byte[] pages = {};
    private long position;
    private int nextSlot;

    /** Takes over {@code usedSlots}, and marks in it the slots that it fills. */
    Fold(BaseIndex from, BitSet usedSlots) {
        this.spaces = new TreeMap<>(from.spaces());
        this.usedSlots = usedSlots;
    }

    void plan(Segment segment) throws IOException {
        segments.add(segment);
        segment.forEachPageChange(frame -> {
            PageTable table = writable(frame.header.owner());
            if (frame.header.type() == FrameType.RETAIN) {
                table.retain(frame.ranges());
            } else {
                for (long address : frame.addresses()) {
                    table.put(address, --position);
                }
            }
        });
    }

    long pageCount() {
        return spaces.values().stream().mapToLong(PageTable::pageCount).sum();
    }

    long pagesToWrite() throws IOException {
        long[] count = {0};
        for (long space : copiedSpaces) {
            writable(space).forEach((address, value) -> count[0] += value < 0 ? 1 : 0);
        }
        return count[0];
    }

    /** Writes the new pages into free slots, which leaves the current state whole. */
    BaseIndex write(DataFile pageFile) throws IOException {
        if (pagesToWrite() > 0) {
            position = 0;
            for (Segment segment : segments) {
                segment.forEachPageChange(frame -> store(frame, pageFile));
            }
        }
        spaces.values().removeIf(table -> table.pageCount() == 0);
        return new BaseIndex(segments.get(segments.size() - 1).number, spaces);
    }

    private void store(Frame frame, DataFile pageFile) throws IOException {
        PageTable table = writable(frame.header.owner());
        long[] addresses = frame.addresses();
        int[] slots = new int[addresses.length];
        boolean decompressed = false;
        for (int i = 0; i < addresses.length; i++) {
            slots[i] = -1;
            if (table.get(addresses[i]) == --position) {
                if (!decompressed) {
                    pages = pages.length < frame.header.rawLength() ? new byte[frame.header.rawLength()] : pages;
                    frame.decompressInto(pages);
                    decompressed = true;
                }
                nextSlot = usedSlots.nextClearBit(nextSlot);
                usedSlots.set(nextSlot);
                slots[i] = nextSlot;
                table.put(addresses[i], BaseIndex.value(nextSlot, pages, i * PageImage.PAGE_SIZE));
            }
        }
        writeRuns(slots, pageFile);
    }

    private void writeRuns(int[] slots, DataFile pageFile) throws IOException {
        int first = 0;
        while (first < slots.length) {
            int count = 1;
            if (slots[first] >= 0) {
                while (first + count < slots.length && slots[first + count] == slots[first] + count) {
                    count++;
                }
                pageFile.write(
                        (long) slots[first] * PageImage.PAGE_SIZE,
                        pages,
                        first * PageImage.PAGE_SIZE,
                        count * PageImage.PAGE_SIZE);
            }
            first += count;
        }
    }

    private PageTable writable(long space) {
        PageTable table = spaces.get(space);
        if (copiedSpaces.add(space) || table == null) {
            table = table == null ? new PageTable() : new PageTable(table);
            spaces.put(space, table);
        }
        return table;
    }
}

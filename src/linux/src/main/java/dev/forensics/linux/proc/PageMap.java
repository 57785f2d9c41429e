package dev.forensics.linux.proc;

import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import dev.forensics.linux.sys.RangeSet;
import java.nio.ByteBuffer;
import java.util.stream.IntStream;

/** /proc/PID/pagemap: which pages exist, and which were written. */
public final class PageMap implements AutoCloseable {
    public static final int TRACKED = 1;
    public static final int WRITTEN = 1 << 1;
    public static final int FILE = 1 << 2;
    public static final int PRESENT = 1 << 3;
    public static final int SWAPPED = 1 << 4;
    public static final int ZERO_PAGE = 1 << 5;
    public static final int HUGE = 1 << 6;
    /** From Linux 6.15. Before that it is zero, and a guard region looks like a swapped page. */
    public static final int GUARD = probeScan(1 << 8) ? 1 << 8 : 0;

    private static final int EXISTING = PRESENT | SWAPPED;
    private static final long PAGEMAP_SCAN = 0xc0606610L;
    private static final int SCAN_ARGUMENT_BYTES = 96;
    private static final int REGION_BYTES = 24;
    private static final int ENTRY_PRESENT_OR_SWAPPED_SHIFT = 62;
    private static final int ENTRY_FILE_SHIFT = 61;
    private static final long ENTRY_PRESENT_AND_EXCLUSIVE = 1L << 63 | 1L << 56;
    private static final boolean CAN_SCAN = probeScan(0);

    private final Descriptor file;

    PageMap(Descriptor file) {
        this.file = file;
    }

    private static boolean probeScan(int categories) {
        return Descriptor.open("/proc/self/pagemap", Descriptor.READ_ONLY)
                .map(own -> {
                    try (own) {
                        NativeBuffer nothing = NativeBuffer.arguments(SCAN_ARGUMENT_BYTES);
                        nothing.bytes().putLong(0, SCAN_ARGUMENT_BYTES).putLong(88, categories);
                        return Kernel.call(Call.IOCTL, own.number(), PAGEMAP_SCAN, nothing.address()) == 0;
                    }
                })
                .orElse(false);
    }

    /** True from Linux 6.7. */
    public static boolean canScan() {
        return CAN_SCAN;
    }

    /** The existing pages that have all {@code required} categories and none of the {@code excluded} ones. */
    public RangeSet scan(RangeSet where, int required, int excluded) {
        return scan(where, required, excluded, EXISTING, required, false).all;
    }

    /**
     * What lacks write protection in tracked mappings, whether it has a page or not. The kernel answers just this
     * question seven times as fast as any other. Older ones leave out what has no page table.
     */
    public RangeSet unprotected(RangeSet where) {
        return scan(where, WRITTEN, 0, 0, WRITTEN, false).all;
    }

    /** The mappings that are not tracked, whether they have pages or not. */
    public RangeSet untracked(RangeSet where) {
        return scan(where, 0, TRACKED, 0, TRACKED, false).all;
    }

    /** Some pages, and among them the written ones and those in huge pages. */
    public record Survey(RangeSet all, RangeSet written, RangeSet huge) {
        public static Survey allWritten(RangeSet pages) {
            return new Survey(pages, pages, RangeSet.EMPTY);
        }

        public Survey union(Survey other) {
            return new Survey(all.union(other.all), written.union(other.written), huge.union(other.huge));
        }
    }

    /**
     * Like {@link #scan}, but it write-protects the pages in the same step, so that their next write marks them again.
     * It passes over mappings that are not tracked.
     */
    public Survey surveyAndProtect(RangeSet where, int required, int excluded) {
        return scan(where, required, excluded, EXISTING, WRITTEN | HUGE, true);
    }

    private Survey scan(RangeSet where, int required, int excluded, int anyOf, int reported, boolean protects) {
        RangeSet.Builder huge = new RangeSet.Builder();
        RangeSet.Builder found = new RangeSet.Builder();
        RangeSet.Builder written = new RangeSet.Builder();
        NativeBuffer regions = NativeBuffer.data();
        // The kernel collects this many at a time; with a larger vector its walk_end can fall behind what it reported.
        int capacity = 512;
        for (int range = 0; range < where.rangeCount(); range++) {
            for (long at = where.start(range); at < where.end(range); ) {
                NativeBuffer request = NativeBuffer.arguments(SCAN_ARGUMENT_BYTES);
                request.bytes()
                        .putLong(0, SCAN_ARGUMENT_BYTES)
                        .putLong(8, protects ? 1 : 0)
                        .putLong(16, at)
                        .putLong(24, where.end(range))
                        .putLong(40, regions.address())
                        .putLong(48, capacity)
                        .putLong(64, excluded)
                        .putLong(72, required | excluded)
                        .putLong(80, anyOf)
                        .putLong(88, reported);
                long count = Kernel.require(
                        Kernel.callToEnd(Call.IOCTL, file.number(), PAGEMAP_SCAN, request.address()),
                        "scan page tables");
                for (int i = 0; i < count; i++) {
                    long start = regions.bytes().getLong(i * REGION_BYTES);
                    long end = regions.bytes().getLong(i * REGION_BYTES + 8);
                    found.add(start, end);
                    long categories = regions.bytes().getLong(i * REGION_BYTES + 16);
                    if ((categories & WRITTEN) != 0) {
                        written.add(start, end);
                    }
                    if ((categories & HUGE) != 0) {
                        huge.add(start, end);
                    }
                }
                at = count < capacity ? where.end(range) : request.bytes().getLong(32);
            }
        }
        return new Survey(found.build(), written.build(), huge.build());
    }

    /** Whether every page is resident, and mapped by no other process. */
    public boolean ownsAll(long start, int pages) {
        ByteBuffer entries = ProcessMemory.littleEndian(pages * Long.BYTES);
        file.read(start / Kernel.PAGE_BYTES * Long.BYTES, entries.array(), 0, entries.capacity());
        return IntStream.range(0, pages)
                .allMatch(page -> (entries.getLong(page * Long.BYTES) & ENTRY_PRESENT_AND_EXCLUSIVE)
                        == ENTRY_PRESENT_AND_EXCLUSIVE);
    }

    /** The pages that the process has to itself: neither a file's nor absent. Works on any kernel. */
    public RangeSet privatePages(RangeSet where) {
        return CAN_SCAN ? scan(where, 0, FILE | ZERO_PAGE | GUARD) : readEntries(where);
    }

    /** The pages that its page tables show, of any kind. Works on any kernel. */
    public RangeSet existingPages(RangeSet where) {
        return CAN_SCAN ? scan(where, 0, GUARD) : readEntries(where, true);
    }

    /** Takes time in proportion to the size of {@code where}, populated or not. */
    public RangeSet readEntries(RangeSet where) {
        return readEntries(where, false);
    }

    private RangeSet readEntries(RangeSet where, boolean includesFiles) {
        RangeSet.Builder found = new RangeSet.Builder();
        ByteBuffer entries = ProcessMemory.littleEndian(1 << 16);
        for (int range = 0; range < where.rangeCount(); range++) {
            for (long at = where.start(range); at < where.end(range); ) {
                int wanted =
                        (int) Math.min(entries.capacity(), (where.end(range) - at) / Kernel.PAGE_BYTES * Long.BYTES);
                int got = file.read(at / Kernel.PAGE_BYTES * Long.BYTES, entries.array(), 0, wanted);
                if (got == 0) {
                    return found.build();
                }
                for (int i = 0; i < got; i += Long.BYTES, at += Kernel.PAGE_BYTES) {
                    long entry = entries.getLong(i);
                    if (entry >>> ENTRY_PRESENT_OR_SWAPPED_SHIFT != 0
                            && (includesFiles || ((entry >>> ENTRY_FILE_SHIFT) & 1) == 0)) {
                        found.add(at, at + Kernel.PAGE_BYTES);
                    }
                }
            }
        }
        return found.build();
    }

    @Override
    public void close() {
        file.close();
    }
}

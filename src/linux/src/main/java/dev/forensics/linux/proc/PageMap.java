package dev.forensics.linux.proc;

import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import dev.forensics.linux.sys.RangeSet;
import java.nio.ByteBuffer;

/** /proc/PID/pagemap: which pages exist, and which were written. */
public final class PageMap implements AutoCloseable {
    public static final int TRACKED = 1;
    public static final int WRITTEN = 1 << 1;
    public static final int FILE = 1 << 2;
    public static final int PRESENT = 1 << 3;
    public static final int SWAPPED = 1 << 4;
    public static final int ZERO_PAGE = 1 << 5;

    private static final long PAGEMAP_SCAN = 0xc0606610L;
    private static final int SCAN_ARGUMENT_BYTES = 96;
    private static final int REGION_BYTES = 24;
    private static final int ENTRY_PRESENT_OR_SWAPPED_SHIFT = 62;
    private static final int ENTRY_FILE_SHIFT = 61;
    private static final boolean CAN_SCAN = probeScan();

    private final Descriptor file;

    PageMap(Descriptor file) {
        this.file = file;
    }

    private static boolean probeScan() {
        return Descriptor.open("/proc/self/pagemap", Descriptor.READ_ONLY)
                .map(own -> {
                    try (own) {
                        NativeBuffer nothing = NativeBuffer.arguments(SCAN_ARGUMENT_BYTES);
                        nothing.bytes().putLong(0, SCAN_ARGUMENT_BYTES);
                        return Kernel.call(Call.IOCTL, own.number(), PAGEMAP_SCAN, nothing.address()) == 0;
                    }
                })
                .orElse(false);
    }

    /** True from Linux 6.7. */
    public static boolean canScan() {
        return CAN_SCAN;
    }

    /**
     * The existing pages that have all {@code required} categories and none of the {@code excluded} ones. With
     * {@code protects}, they are write-protected in the same step, so that their next write marks them again.
     */
    public RangeSet scan(RangeSet where, int required, int excluded, boolean protects) {
        return scan(where, required, excluded, required, protects).all;
    }

    /** Some pages, and the written ones among them. */
    public record Survey(RangeSet all, RangeSet written) {
        public Survey union(Survey other) {
            return new Survey(all.union(other.all), written.union(other.written));
        }
    }

    /** One walk for both answers, which protects the written pages. It passes over mappings that are not tracked. */
    public Survey survey(RangeSet where, int excluded) {
        return scan(where, 0, excluded, WRITTEN, true);
    }

    private Survey scan(RangeSet where, int required, int excluded, int reported, boolean protects) {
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
                        .putLong(80, PRESENT | SWAPPED)
                        .putLong(88, reported);
                long count = Kernel.require(
                        Kernel.callToEnd(Call.IOCTL, file.number(), PAGEMAP_SCAN, request.address()),
                        "scan page tables");
                for (int i = 0; i < count; i++) {
                    long start = regions.bytes().getLong(i * REGION_BYTES);
                    long end = regions.bytes().getLong(i * REGION_BYTES + 8);
                    found.add(start, end);
                    if ((regions.bytes().getLong(i * REGION_BYTES + 16) & WRITTEN) != 0) {
                        written.add(start, end);
                    }
                }
                at = count < capacity ? where.end(range) : request.bytes().getLong(32);
            }
        }
        return new Survey(found.build(), written.build());
    }

    /** The pages that the process has to itself: neither a file's nor absent. Works on any kernel. */
    public RangeSet privatePages(RangeSet where) {
        return CAN_SCAN ? scan(where, 0, FILE | ZERO_PAGE, false) : readEntries(where);
    }

    /** Takes time in proportion to the size of {@code where}, populated or not. */
    public RangeSet readEntries(RangeSet where) {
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
                    if (entry >>> ENTRY_PRESENT_OR_SWAPPED_SHIFT != 0 && ((entry >>> ENTRY_FILE_SHIFT) & 1) == 0) {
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

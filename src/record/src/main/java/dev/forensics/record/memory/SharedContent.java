package dev.forensics.record.memory;

import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads a shared object: through its file if that is within reach, and else through its mappings. Reading through a
 * mapping fills holes, and makes pages look written.
 */
public final class SharedContent implements AutoCloseable {
    private static final int PAGE_BYTES = Kernel.PAGE_BYTES;
    private static final byte[] ZEROS = new byte[PAGE_BYTES];

    /** Holes that take no more than this share of the free memory may be filled, for want of a way to find them. */
    private static final int FREE_PER_FILLED = 8;

    private static final long ALWAYS_READ_BYTES = 64 << 20;

    private final List<View> views;
    private final @Nullable Descriptor file;
    private final RangeSet offsets;
    private final long freeBytes;
    private boolean hasReadThroughViews;

    /** One mapping of the object. */
    public record View(int pid, ProcessMemory memory, MapsEntry entry) {
        RangeSet offsets() {
            return RangeSet.of(entry.offset(), entry.offset() + entry.length());
        }

        RangeSet resident() {
            return memory.pageMap()
                    .existingPages(RangeSet.of(entry.start(), entry.end()))
                    .shifted(entry.offset() - entry.start());
        }
    }

    /** Receives a page that is not all zeros. */
    @FunctionalInterface
    public interface PageSink {
        void accept(long offset, byte[] pages, int at);
    }

    public SharedContent(List<View> views) {
        this.views = new ArrayList<>(views);
        this.offsets = views.stream().map(View::offsets).reduce(RangeSet.EMPTY, RangeSet::union);
        this.file = views.stream()
                .map(view -> MappedFileSearch.open(view.pid, view.entry, -1))
                .flatMap(Optional::stream)
                .findFirst()
                .orElse(null);
        this.freeBytes = file == null && offsets.byteCount() > ALWAYS_READ_BYTES ? ProcFiles.availableMemoryBytes() : 0;
    }

    /** All that is mapped. */
    public RangeSet offsets() {
        return offsets;
    }

    /** A process that runs alone has closed pages and mirrors there. */
    public boolean hasReadThroughViews() {
        return hasReadThroughViews;
    }

    /** Before that process's memory is closed. */
    public void dropViewsOf(int pid) {
        views.removeIf(view -> view.pid == pid);
    }

    /** Whether {@link #populated} has left out pages that no member's page table shows, and that may not be holes. */
    public boolean isPartial() {
        return file == null && !populated().equals(offsets);
    }

    /** Without the holes, where the file can be asked for them. */
    RangeSet populated() {
        if (file == null) {
            return offsets.byteCount() <= ALWAYS_READ_BYTES ? offsets : affordable();
        }
        return file.dataWithin(offsets.start(0), offsets.end(offsets.rangeCount() - 1))
                .intersection(offsets);
    }

    private RangeSet affordable() {
        RangeSet resident = views.stream().map(View::resident).reduce(RangeSet.EMPTY, RangeSet::union);
        boolean fits = offsets.minus(resident).byteCount() <= freeBytes / FREE_PER_FILLED;
        return fits ? offsets : resident;
    }

    static boolean isZero(byte[] pages, int at) {
        return Arrays.equals(pages, at, at + PAGE_BYTES, ZEROS, 0, PAGE_BYTES);
    }

    public void forEachPage(RangeSet wanted, PageSink sink) {
        for (RangeSet left = populated().intersection(wanted); !left.isEmpty(); ) {
            RangeSet batch = left.first(PageBuffers.BATCH_BYTES);
            left = left.minus(batch);
            long[] pages = batch.pages();
            byte[] content = PageBuffers.take(pages.length);
            read(batch, content);
            for (int i = 0; i < pages.length; i++) {
                if (!isZero(content, i * PAGE_BYTES)) {
                    sink.accept(pages[i], content, i * PAGE_BYTES);
                }
            }
            PageBuffers.giveBack(content);
        }
    }

    /** Puts up to one batch of pages side by side. What lies beyond the end of the file comes out as zeros. */
    void read(RangeSet pages, byte[] into) {
        for (int range = 0, at = 0; range < pages.rangeCount(); range++) {
            int length = (int) (pages.end(range) - pages.start(range));
            int got = file == null ? 0 : file.read(pages.start(range), into, at, length);
            Arrays.fill(into, at + got, at + length, (byte) 0);
            // A mapping shows the whole of the file's last page.
            int whole = (int) Kernel.pageStart(got);
            if (file == null || whole < got) {
                long end = file == null ? pages.end(range) : pages.start(range) + whole + PAGE_BYTES;
                readThroughViews(pages.start(range) + whole, end, into, at + whole);
            }
            at += length;
        }
    }

    private void readThroughViews(long start, long end, byte[] into, int at) {
        hasReadThroughViews = true;
        for (long offset = start; offset < end; ) {
            int got = 0;
            for (int i = 0; i < views.size() && got == 0; i++) {
                MapsEntry entry = views.get(i).entry;
                long distance = offset - entry.offset();
                if (distance >= 0 && distance < entry.length()) {
                    int length = (int) Math.min(end - offset, entry.length() - distance);
                    got = views.get(i).memory.read(entry.start() + distance, into, at + (int) (offset - start), length);
                }
            }
            offset += Math.max(got, PAGE_BYTES);
        }
    }

    @Override
    public void close() {
        if (file != null) {
            file.close();
        }
    }
}

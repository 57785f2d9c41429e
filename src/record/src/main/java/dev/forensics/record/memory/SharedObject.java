package dev.forensics.record.memory;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.ring.Journal;
import dev.forensics.trace.checkpoint.Checkpoint.SharedImage;
import dev.forensics.trace.checkpoint.Mapping;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writable memory that several mappings can show. A page may have been written by a process that has since unmapped it or
 * ended, so page tables cannot tell what changed: a checkpoint compares each page's hash with the one last stored.
 */
public final class SharedObject {
    private static final Hasher64 HASHER = Hashing.komihash5_0();
    private static final int PAGE_BYTES = Kernel.PAGE_BYTES;
    private static final int BATCH_PAGES = ProcessMemory.MAX_PAGES_PER_READ;
    private static final long BATCH_BYTES = (long) BATCH_PAGES * PAGE_BYTES;
    private static final byte[] ZEROS = new byte[PAGE_BYTES];
    private static final int SEEK_DATA = 3;
    private static final int SEEK_HOLE = 4;

    private final Journal journal;
    /** By batch. Zero stands for a page that is not stored. */
    private final Map<Long, long[]> hashes = new HashMap<>();

    private long id;

    /** One mapping of the object. */
    public record View(int pid, ProcessMemory memory, MapsEntry entry) {
        RangeSet offsets() {
            return RangeSet.of(entry.offset(), entry.offset() + entry.length());
        }
    }

    /** Receives a page that is not all zeros. */
    @FunctionalInterface
    public interface PageSink {
        void accept(long offset, byte[] pages, int at);
    }

    public SharedObject(Journal journal) {
        this.journal = journal;
        this.id = journal.nextId();
    }

    public Mapping describe(MapsEntry entry) {
        return new Mapping(
                entry.start(), entry.end(), entry.protection(), Mapping.Kind.SHARED, id, entry.offset(), entry.name());
    }

    /** Reading a hole through a mapping would fill it, so holes are skipped where the file can be asked for them. */
    private static RangeSet populated(Descriptor file, MapsEntry entry) {
        RangeSet.Builder data = new RangeSet.Builder();
        long end = entry.offset() + entry.length();
        for (long at = entry.offset(); at >= 0 && at < end; ) {
            long start = Kernel.call(Call.LSEEK, file.number(), at, SEEK_DATA);
            at = start < 0 ? start : Kernel.call(Call.LSEEK, file.number(), start, SEEK_HOLE);
            data.add(Kernel.pageStart(start), at < 0 ? Kernel.pageStart(start) : Kernel.pageEnd(at));
        }
        return data.build();
    }

    public static void readContent(View view, RangeSet offsets, PageSink sink) {
        try (Descriptor file = MappedFileSearch.open(view.pid, view.entry, -1).orElse(null)) {
            readContent(
                    view,
                    file,
                    file == null ? offsets : populated(file, view.entry).intersection(offsets),
                    sink);
        }
    }

    private static void readContent(View view, @Nullable Descriptor file, RangeSet offsets, PageSink sink) {
        RangeSet left = offsets;
        byte[] pages = new byte[(int) Math.min(BATCH_BYTES, left.byteCount())];
        while (!left.isEmpty()) {
            RangeSet batch = left.first(BATCH_BYTES);
            left = left.minus(batch);
            long[] addresses =
                    batch.shifted(view.entry.start() - view.entry.offset()).pages();
            BitSet unreadable = view.memory.readPages(addresses, pages);
            for (int i = 0, at = 0; i < addresses.length; i++, at += PAGE_BYTES) {
                long offset = addresses[i] - view.entry.start() + view.entry.offset();
                if (unreadable.get(i) && file != null) {
                    // A guard region hides a page from this mapping only.
                    file.read(offset, pages, at, PAGE_BYTES);
                }
                if (!Arrays.equals(pages, at, at + PAGE_BYTES, ZEROS, 0, PAGE_BYTES)) {
                    sink.accept(offset, pages, at);
                }
            }
        }
    }

    /** Stores the pages that have changed. It only counts as a checkpoint's if the group is at rest. */
    public SharedImage capture(List<View> views) {
        RangeSet seen = RangeSet.EMPTY;
        RangeSet stored = RangeSet.EMPTY;
        Batch batch = new Batch();
        for (View view : views) {
            RangeSet unseen = view.offsets().minus(seen);
            if (unseen.isEmpty()) {
                continue;
            }
            RangeSet.Builder found = new RangeSet.Builder();
            readContent(view, unseen, (offset, pages, at) -> {
                found.add(offset, offset + PAGE_BYTES);
                long[] known = hashes.computeIfAbsent(offset / BATCH_BYTES, key -> new long[BATCH_PAGES]);
                long hash = HASHER.hashBytesToLong(pages, at, PAGE_BYTES) | 1;
                int place = (int) (offset % BATCH_BYTES / PAGE_BYTES);
                if (known[place] != hash) {
                    known[place] = hash;
                    batch.add(offset, pages, at);
                }
            });
            batch.flush();
            seen = seen.union(unseen);
            stored = stored.union(found.build());
        }
        return new SharedImage(id, stored);
    }

    /** Gives up the ring's copy, because nobody maps the object any more or some of the copy was lost. */
    public void startOver() {
        int segment = journal.segment();
        long space = id;
        if (!hashes.isEmpty()) {
            journal.writer().submit(0, ring -> ring.retainPages(segment, space, new long[0]));
        }
        hashes.clear();
        id = journal.nextId();
    }

    private final class Batch {
        private final long[] offsets = new long[BATCH_PAGES];
        private byte[] content = new byte[0];
        private int count;

        void add(long offset, byte[] pages, int at) {
            if (content.length == count * PAGE_BYTES) {
                content = Arrays.copyOf(content, Math.max(4, count * 4) * PAGE_BYTES);
            }
            System.arraycopy(pages, at, content, count * PAGE_BYTES, PAGE_BYTES);
            offsets[count++] = offset;
            if (count == BATCH_PAGES) {
                flush();
            }
        }

        void flush() {
            long[] keys = Arrays.copyOf(offsets, count);
            byte[] pages = content;
            int segment = journal.segment();
            long space = id;
            if (count > 0) {
                journal.writer().submit(pages.length, ring -> ring.appendPages(segment, space, keys, pages));
            }
            content = new byte[0];
            count = 0;
        }
    }
}

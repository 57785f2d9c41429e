package dev.forensics.trace.ring;

import dev.forensics.trace.disk.DataFile;
import dev.forensics.trace.disk.Disk;
import dev.forensics.trace.disk.NativeFile;
import dev.forensics.trace.page.PageImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.BitSet;
import java.util.Set;

/**
 * The pages that evicted segments left behind: a file of 4096-byte slots, and an index.
 *
 * <p>A fold writes only to free slots, and takes effect when its index is renamed into place. So a failure or a kill at
 * any step leaves either the old state or the new one. The slots that it frees are used by the next fold.
 */
final class BaseImage {
    private static final int PAGE = PageImage.PAGE_SIZE;
    private static final int SPARE_SLOTS = 256;

    private final Path directory;
    private final Path pageFile;
    private final Path indexFile;
    private final Path nextIndexFile;
    private BaseIndex index = BaseIndex.EMPTY;
    private BitSet used = new BitSet();

    /** Slots that take up disk, whether used or free. */
    private final BitSet allocated = new BitSet();

    private long bytes;

    BaseImage(Path directory) {
        this.directory = directory;
        pageFile = directory.resolve("base.pages");
        indexFile = directory.resolve("base.index");
        nextIndexFile = directory.resolve("base.index.new");
    }

    void recover() throws IOException {
        Files.deleteIfExists(nextIndexFile);
        if (Files.exists(indexFile)) {
            index = BaseIndex.read(indexFile);
            used = index.usedSlots();
        }
        if (Files.exists(pageFile)) {
            allocated.set(0, used.length());
            trim(0);
        }
    }

    int lastFolded() {
        return index.lastFolded();
    }

    Set<Long> spaces() {
        return index.spaces().keySet();
    }

    /** Disk taken by the slots. */
    long bytes() {
        return bytes;
    }

    long usedBytes() {
        return (long) used.cardinality() * PAGE;
    }

    BaseReader reader() {
        return new BaseReader(pageFile, index);
    }

    Fold beginFold() {
        return new Fold(index, (BitSet) used.clone());
    }

    boolean diskHasRoomFor(Fold fold) throws IOException {
        long growth = Math.max(0, fold.pagesToWrite() * PAGE - (bytes - usedBytes()));
        return growth + fold.pageCount() * BaseIndex.BYTES_PER_PAGE <= Disk.freeBytes(directory);
    }

    void commit(Fold fold) throws IOException {
        BaseIndex next;
        BitSet nextUsed;
        try (DataFile pages = DataFile.forWriting(pageFile)) {
            next = fold.write(pages);
            nextUsed = next.usedSlots();
            next.write(nextIndexFile);
        } catch (IOException e) {
            Files.deleteIfExists(nextIndexFile);
            allocated.set(0, used.length());
            trim(0);
            throw e;
        }
        Files.move(nextIndexFile, indexFile, StandardCopyOption.ATOMIC_MOVE);
        index = next;
        used = nextUsed;
        allocated.or(used);
        bytes = (long) allocated.cardinality() * PAGE;
    }

    /** Gives the free slots back to the file system if they break the budget or outnumber the used ones. */
    void trim(long budgetBytes) throws IOException {
        if (!Files.exists(pageFile)
                || (budgetBytes > 0 && bytes <= Math.min(budgetBytes, 2 * usedBytes() + SPARE_SLOTS * PAGE))) {
            return;
        }
        try (DataFile pages = DataFile.forWriting(pageFile);
                NativeFile descriptor = NativeFile.openOrCreate(pageFile)) {
            pages.resize((long) used.length() * PAGE);
            allocated.clear(used.length(), Math.max(used.length(), allocated.length()));
            int start = used.nextClearBit(0);
            while (start < used.length()) {
                int end = used.nextSetBit(start);
                if (allocated.nextSetBit(start) < end
                        && descriptor.punchHole((long) start * PAGE, (long) (end - start) * PAGE)) {
                    allocated.clear(start, end);
                }
                start = used.nextClearBit(end);
            }
        } finally {
            bytes = (long) allocated.cardinality() * PAGE;
        }
    }
}

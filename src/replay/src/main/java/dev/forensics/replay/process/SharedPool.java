package dev.forensics.replay.process;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.RangeSet;

/**
 * One sparse memory file with all shared objects of a sandbox, whose processes map parts of it. It takes memory only where
 * it has been touched, and can tell where that is.
 */
final class SharedPool implements AutoCloseable {
    private static final long MOST_BYTES = 1L << 60;
    private static final int COPY_BYTES = 1 << 16;

    private final Descriptor file = Descriptor.memoryFile("forensics-shared", 0);
    private RangeSet free = RangeSet.of(0, MOST_BYTES);
    private long size;

    int descriptor() {
        return file.number();
    }

    long allocate(long bytes) {
        for (int range = 0; range < free.rangeCount(); range++) {
            long start = free.start(range);
            if (free.end(range) - start >= bytes) {
                free = free.minus(RangeSet.of(start, start + bytes));
                growTo(start + bytes);
                return start;
            }
        }
        throw new ForensicsException("the incident has more shared memory than any machine.");
    }

    private void growTo(long end) {
        if (end > size) {
            Kernel.require(Kernel.call(Call.FTRUNCATE, file.number(), end), "make room for shared memory");
            size = end;
        }
    }

    void clear(long start, long bytes) {
        file.punchHole(start, bytes);
    }

    void release(long start, long bytes) {
        clear(start, bytes);
        free = free.union(RangeSet.of(start, start + bytes));
    }

    /** All else in that range is zero. */
    RangeSet touched(long start, long bytes) {
        return file.dataWithin(start, start + bytes);
    }

    /** Into room that is still empty. */
    void copy(long from, long to, long bytes) {
        byte[] part = new byte[COPY_BYTES];
        RangeSet touched = touched(from, bytes);
        for (int range = 0; range < touched.rangeCount(); range++) {
            for (long at = touched.start(range); at < touched.end(range); at += COPY_BYTES) {
                int length = file.read(at, part, 0, (int) Math.min(COPY_BYTES, touched.end(range) - at));
                write(to + at - from, part, 0, length);
            }
        }
    }

    void write(long position, byte[] bytes, int offset, int length) {
        if (!file.write(position, bytes, offset, length)) {
            throw new ForensicsException(
                    "there is not enough memory for the incident's shared memory. Try a machine with more memory.");
        }
    }

    @Override
    public void close() {
        file.close();
    }
}

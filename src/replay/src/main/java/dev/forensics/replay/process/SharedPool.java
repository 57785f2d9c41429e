package dev.forensics.replay.process;

import dev.forensics.agent.Abi;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.RangeSet;
import java.util.Arrays;

/**
 * One large shared mapping that every replay process inherits. A process without descriptors can still show a part of it
 * at any address, since mremap duplicates a shared mapping.
 */
final class SharedPool {
    private static final int MADV_REMOVE = 9;
    private static final int COPY_BYTES = 1 << 16;

    private final SandboxedTracee owner;
    private RangeSet free = RangeSet.of(Abi.AGENT_START, Abi.AGENT_START + Abi.SHARED_POOL_BYTES);

    SharedPool(SandboxedTracee owner) {
        this.owner = owner;
    }

    long allocate(long bytes) {
        for (int range = 0; range < free.rangeCount(); range++) {
            long start = free.start(range);
            if (free.end(range) - start >= bytes) {
                free = free.minus(RangeSet.of(start, start + bytes));
                return start;
            }
        }
        throw new ForensicsException(
                "the incident has more than " + (Abi.SHARED_POOL_BYTES >> 30) + " GiB of shared memory.");
    }

    void clear(long start, long bytes) {
        owner.call(Call.MADVISE, start, bytes, MADV_REMOVE);
    }

    void release(long start, long bytes) {
        clear(start, bytes);
        free = free.union(RangeSet.of(start, start + bytes));
    }

    /** Into room that is still empty, which stays so wherever the source is zero. */
    void copy(long from, long to, long bytes) {
        byte[] zeros = new byte[COPY_BYTES];
        byte[] part = new byte[COPY_BYTES];
        for (long done = 0; done < bytes; done += COPY_BYTES) {
            int length = owner.memory().read(from + done, part, 0, (int) Math.min(COPY_BYTES, bytes - done));
            if (!Arrays.equals(part, 0, length, zeros, 0, length)) {
                write(to + done, part, 0, length);
            }
        }
    }

    void write(long address, byte[] bytes, int offset, int length) {
        owner.memory().write(address, bytes, offset, length);
    }
}

package dev.forensics.replay.process;

import dev.forensics.agent.Abi;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.RangeSet;

/**
 * One large shared mapping that every replay process inherits. A process without descriptors can still show a part of it
 * at any address, since mremap duplicates a shared mapping.
 */
final class SharedPool {
    private static final int MADV_REMOVE = 9;

    private final Shell owner;
    private RangeSet free = RangeSet.of(Abi.AGENT_START, Abi.AGENT_START + Abi.SHARED_POOL_BYTES);

    SharedPool(Shell owner) {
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
        throw new ForensicsException("the incident has more than " + (Abi.SHARED_POOL_BYTES >> 30) + " GiB of shared memory.");
    }

    void clear(long start, long bytes) {
        owner.call(Call.MADVISE, start, bytes, MADV_REMOVE);
    }

    void release(long start, long bytes) {
        clear(start, bytes);
        free = free.union(RangeSet.of(start, start + bytes));
    }

    void write(long address, byte[] bytes, int offset, int length) {
        owner.memory().write(address, bytes, offset, length);
    }
}

package dev.forensics.record.image;

import dev.forensics.agent.Abi;
import dev.forensics.linux.sys.Kernel;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * A mapping that the injection stub makes.
 *
 * @param file which of the two descriptors that the stub gets
 */
public record BootMapping(long address, long bytes, int protection, int flags, int file, long offset) {
    private static final int IMAGE = 0;
    private static final int ARENA = 1;
    private static final int CODE = Kernel.PROT_READ | Kernel.PROT_EXEC;
    private static final int DATA = Kernel.PROT_READ | Kernel.PROT_WRITE;
    private static final int OWN = Kernel.MAP_PRIVATE | Kernel.MAP_FIXED | Kernel.MAP_NORESERVE;

    /** An earlier agent's data and code are replaced last, so that a failure leaves them in place. */
    public static List<BootMapping> all(int threadCount, long arenaBytes, List<Long> trampolineAreas) {
        List<BootMapping> mappings = new ArrayList<>();
        for (long trampolines : trampolineAreas) {
            int fresh = Kernel.MAP_PRIVATE | Kernel.MAP_ANONYMOUS | Kernel.MAP_FIXED_NOREPLACE;
            mappings.add(new BootMapping(trampolines, Abi.TRAMPOLINE_AREA_BYTES, CODE, fresh, IMAGE, 0));
        }
        long blockBytes = (long) threadCount * Abi.THREAD_BLOCK_BYTES;
        mappings.add(new BootMapping(Abi.THREADS_START, blockBytes, DATA, OWN, IMAGE, AgentImage.THREADS_OFFSET));
        mappings.add(
                new BootMapping(Abi.ARENA_START, arenaBytes, DATA, Kernel.MAP_SHARED | Kernel.MAP_FIXED, ARENA, 0));
        mappings.add(new BootMapping(Abi.DATA_START, Abi.DATA_BYTES, DATA, OWN, IMAGE, Abi.TEXT_BYTES));
        mappings.add(new BootMapping(Abi.TEXT_START, Abi.TEXT_BYTES, CODE, OWN, IMAGE, 0));
        return mappings;
    }

    /** One of each, with the protection and flags that it has in every process. */
    public static List<BootMapping> kinds() {
        return all(1, Kernel.PAGE_BYTES, List.of((long) Kernel.PAGE_BYTES));
    }

    public void write(LongBuffer table) {
        table.put(new long[] {address, bytes, protection, flags, file, offset});
    }
}

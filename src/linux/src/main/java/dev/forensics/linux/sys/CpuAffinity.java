package dev.forensics.linux.sys;

import dev.forensics.linux.sys.Kernel.Call;
import java.util.List;

/** Where other processes may run. It only ever saves time, so a failure is ignored. */
public final class CpuAffinity {
    private static final int MASK_BYTES = 1024;

    private CpuAffinity() {}

    /** Keeps them on the CPU on which this thread runs now. */
    public static void gatherHere(List<Integer> pids) {
        NativeBuffer mask = NativeBuffer.arguments(MASK_BYTES + Long.BYTES);
        Kernel.call(Call.GETCPU, mask.address() + MASK_BYTES);
        int cpu = mask.bytes().getInt(MASK_BYTES);
        mask.bytes().put(cpu / Byte.SIZE, (byte) (1 << (cpu % Byte.SIZE)));
        apply(mask, pids);
    }

    /** Lets them run wherever this thread may. */
    public static void release(List<Integer> pids) {
        NativeBuffer mask = NativeBuffer.arguments(MASK_BYTES);
        Kernel.call(Call.SCHED_GETAFFINITY, 0, MASK_BYTES, mask.address());
        apply(mask, pids);
    }

    private static void apply(NativeBuffer mask, List<Integer> pids) {
        pids.forEach(pid -> Kernel.call(Call.SCHED_SETAFFINITY, pid, MASK_BYTES, mask.address()));
    }
}

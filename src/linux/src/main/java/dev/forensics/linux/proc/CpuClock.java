package dev.forensics.linux.proc;

import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;

/** The CPU time that another process has used, as the scheduler counts it. */
public final class CpuClock {
    private static final int SCHEDULER_CLOCK = 2;

    private CpuClock() {}

    /** Zero if it is gone. */
    public static long nanosecondsOf(int pid) {
        NativeBuffer time = NativeBuffer.arguments(0);
        return Kernel.call(Call.CLOCK_GETTIME, ~pid * 8L | SCHEDULER_CLOCK, time.address()) != 0
                ? 0
                : time.bytes().getLong(0) * 1_000_000_000 + time.bytes().getLong(Long.BYTES);
    }
}

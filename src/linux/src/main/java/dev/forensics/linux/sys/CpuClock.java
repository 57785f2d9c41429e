package dev.forensics.linux.sys;

import dev.forensics.linux.sys.Kernel.Call;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;

/** The CPU time of a process, or of one of this process's threads, as the scheduler counts it. */
public record CpuClock(int id) {
    private static final int SCHEDULER_CLOCK = 2;
    private static final int PER_THREAD = 4;

    public static CpuClock ofProcess(int pid) {
        return new CpuClock((~pid << 3) | SCHEDULER_CLOCK);
    }

    public static CpuClock ofThisThread() {
        return new CpuClock((~(int) Kernel.call(Call.GETTID) << 3) | SCHEDULER_CLOCK | PER_THREAD);
    }

    /** Zero once its owner has ended. */
    public long nowNs() {
        NativeBuffer time = NativeBuffer.arguments(2 * Long.BYTES);
        Kernel.call(Call.CLOCK_GETTIME, id, time.address());
        ByteBuffer fields = time.bytes();
        return TimeUnit.SECONDS.toNanos(fields.getLong(0)) + fields.getLong(Long.BYTES);
    }
}

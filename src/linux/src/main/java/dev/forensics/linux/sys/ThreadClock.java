package dev.forensics.linux.sys;

import dev.forensics.linux.sys.Kernel.Call;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;

/** The CPU time of one of this process's threads, which any other may read. */
public record ThreadClock(int tid) {
    private static final int PER_THREAD_SCHEDULER_CLOCK = 6;

    public static ThreadClock ofThisThread() {
        return new ThreadClock((int) Kernel.call(Call.GETTID));
    }

    /** Zero once the thread has ended. */
    public long nowNs() {
        NativeBuffer time = NativeBuffer.arguments(2 * Long.BYTES);
        Kernel.call(Call.CLOCK_GETTIME, (~tid << 3) | PER_THREAD_SCHEDULER_CLOCK, time.address());
        ByteBuffer fields = time.bytes();
        return TimeUnit.SECONDS.toNanos(fields.getLong(0)) + fields.getLong(Long.BYTES);
    }
}

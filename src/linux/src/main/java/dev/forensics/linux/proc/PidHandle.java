package dev.forensics.linux.proc;

import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;

/** A pidfd: it keeps meaning the same process after the pid has been reused. */
public final class PidHandle implements AutoCloseable {
    private final Descriptor handle;

    private PidHandle(Descriptor handle) {
        this.handle = handle;
    }

    public static PidHandle open(int pid) {
        return new PidHandle(Descriptor.require(Kernel.call(Call.PIDFD_OPEN, pid, 0), "open process " + pid));
    }

    int number() {
        return handle.number();
    }

    public boolean hasEnded() {
        return awaitEnd(0);
    }

    /** A negative timeout means for ever. */
    public boolean awaitEnd(int timeoutMs) {
        return handle.awaitReadable(timeoutMs);
    }

    public void signal(int signal) {
        Kernel.call(Call.PIDFD_SEND_SIGNAL, handle.number(), signal, 0, 0);
    }

    /** A copy of one of the process's descriptors, or a negative error number. */
    public long borrow(int descriptor) {
        return Kernel.call(Call.PIDFD_GETFD, handle.number(), descriptor, 0);
    }

    /** Gives madvise on the process's behalf, which takes CAP_SYS_NICE. Negative for an error. */
    public long advise(long start, long bytes, int advice) {
        NativeBuffer range = NativeBuffer.arguments(0);
        range.bytes().putLong(0, start).putLong(Long.BYTES, bytes);
        return Kernel.call(Call.PROCESS_MADVISE, handle.number(), range.address(), 1, advice, 0);
    }

    @Override
    public void close() {
        handle.close();
    }
}

package dev.forensics.record.resume;

import dev.forensics.linux.proc.PidHandle;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;

/** Options of another process's socket. They read as zero for any other descriptor. */
final class SocketOptions {
    private static final int SOCKET_LEVEL = 1;
    private static final int TYPE = 3;
    private static final int RECEIVE_TIMEOUT = 20;
    private static final int SEND_TIMEOUT = 21;
    private static final int STREAM = 1;
    private static final int VALUE_BYTES = 16;

    private SocketOptions() {}

    static boolean isStream(int pid, long descriptor) {
        return read(pid, (int) descriptor, TYPE).getInt(0) == STREAM;
    }

    static long timeoutNs(int pid, long descriptor, boolean isSending) {
        ByteBuffer time = read(pid, (int) descriptor, isSending ? SEND_TIMEOUT : RECEIVE_TIMEOUT);
        return TimeUnit.SECONDS.toNanos(time.getLong(0)) + TimeUnit.MICROSECONDS.toNanos(time.getLong(Long.BYTES));
    }

    private static ByteBuffer read(int pid, int descriptor, int option) {
        long copy = -1;
        if (ProcFiles.link(pid, "fd/" + descriptor).startsWith("socket:")) {
            try (PidHandle process = PidHandle.open(pid)) {
                copy = process.borrow(descriptor);
            }
        }
        if (copy < 0) {
            return ByteBuffer.allocate(VALUE_BYTES);
        }
        try (Descriptor socket = Descriptor.require(copy, "borrow a socket")) {
            NativeBuffer value = NativeBuffer.arguments(VALUE_BYTES + Long.BYTES);
            value.bytes().putInt(VALUE_BYTES, VALUE_BYTES);
            Kernel.call(
                    Call.GETSOCKOPT,
                    socket.number(),
                    SOCKET_LEVEL,
                    option,
                    value.address(),
                    value.address() + VALUE_BYTES);
            return ByteBuffer.wrap(value.copy(0, VALUE_BYTES))
                    .order(value.bytes().order());
        }
    }
}

package dev.forensics.record.resume;

import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.trace.syscall.SyscallNumbers;
import java.nio.ByteBuffer;
import java.util.Set;

/**
 * The rest of a call that has moved part of its data. Had it stopped short for a reason of its own, the rest meets the
 * same reason, and the result stays. The rest is made with the same system call, which the process's sandbox allows.
 */
record CutTransfers(int pid, ProcessMemory memory, CutCall call, Remainder rest) {
    private static final int MSG_PEEK = 2;
    private static final int MSG_WAITALL = 0x100;
    private static final int MSG_FASTOPEN = 0x20000000;
    private static final int MOST_VECTORS = 1024;
    private static final int VECTOR_BYTES = 16;
    private static final int VECTORS_IN_MESSAGE_AT = 16;
    /** The kernel moves no more in one call. */
    private static final long MOST_BYTES = 0x7ffff000;

    private static final Set<String> ENDLESS_DEVICES = Set.of("/dev/zero", "/dev/urandom", "/dev/random");

    void plan() {
        if (call.result() <= 0 || call.result() >= MOST_BYTES) {
            return;
        }
        switch (call.number()) {
            case SyscallNumbers.WRITE -> continueBuffer(1, 2);
            case SyscallNumbers.GETRANDOM -> continueBuffer(0, 1);
            case SyscallNumbers.SENDTO -> {
                continueBuffer(1, 2);
                rest.steps.forEach(step -> step.with(3, call.argument(3) & ~MSG_FASTOPEN));
            }
            case SyscallNumbers.WRITEV -> continueVectors(call.argument(1), call.argument(2));
            case SyscallNumbers.SENDMSG -> continueMessage();
            case SyscallNumbers.SENDFILE -> continueFile();
            case SyscallNumbers.READ -> {
                if (call.result() < call.argument(2)
                        && ENDLESS_DEVICES.contains(ProcFiles.link(pid, "fd/" + (int) call.argument(0)))) {
                    continueBuffer(1, 2);
                }
            }
            case SyscallNumbers.RECVFROM -> {
                if (waitsForAll(call.argument(3))) {
                    continueBuffer(1, 2);
                    rest.steps.forEach(step -> step.with(4, 0).with(5, 0));
                }
            }
            case SyscallNumbers.RECVMSG -> {
                if (waitsForAll(call.argument(2))) {
                    continueMessage();
                }
            }
            default -> {}
        }
    }

    private boolean waitsForAll(long flags) {
        return (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL && SocketOptions.isStream(pid, call.argument(0));
    }

    private void continueBuffer(int pointer, int count) {
        long done = call.result();
        if (done < call.argument(count)) {
            rest.add(done).with(pointer, call.argument(pointer) + done).with(count, call.argument(count) - done);
        }
    }

    /** The kernel has advanced the offset. Into a pipe, the call is short whenever the pipe is full. */
    private void continueFile() {
        if (call.result() < call.argument(3) && SocketOptions.isStream(pid, call.argument(0))) {
            rest.add(call.result()).with(3, call.argument(3) - call.result());
        }
    }

    /** The address and the control messages have gone with the first part. */
    private void continueMessage() {
        ByteBuffer vectors = memory.readBuffer(call.argument(1) + VECTORS_IN_MESSAGE_AT, 2 * Long.BYTES);
        continueVectors(vectors.getLong(), vectors.getLong());
        for (Remainder.Step step : rest.steps) {
            step.with(1, rest.store(0, 0, step.arguments[1], step.arguments[2], 0, 0, 0))
                    .with(2, call.argument(2) & ~MSG_FASTOPEN);
        }
    }

    /** First the rest of the buffer in which it stopped, and then the program's own array from the next one on. */
    private void continueVectors(long address, long count) {
        if (count <= 0 || count > MOST_VECTORS) {
            return;
        }
        ByteBuffer vectors = memory.readBuffer(address, (int) count * VECTOR_BYTES);
        for (long end = 0; vectors.hasRemaining(); ) {
            long base = vectors.getLong();
            long length = vectors.getLong();
            end += length;
            long left = end - call.result();
            if (left > 0) {
                Remainder.Step first = rest.add(call.result())
                        .with(1, rest.store(base + length - left, left))
                        .with(2, 1);
                if (vectors.hasRemaining()) {
                    first.leadingOn = left;
                    rest.add(end).with(1, address + vectors.position()).with(2, vectors.remaining() / VECTOR_BYTES);
                }
                return;
            }
        }
    }
}

package dev.forensics.trace.observed;

import dev.forensics.x86.cpu.Registers;
import java.nio.ByteBuffer;
import java.util.List;

/** One thing that a thread logged by itself. */
public sealed interface ObservedEvent {
    Origin origin();

    /**
     * Who logged it, and when.
     *
     * @param process its serial
     * @param sequence counts the thread's observed events from zero, so a jump shows that some were lost
     * @param timeNs when the call returned, or the signal was delivered
     */
    record Origin(long stream, long process, int tid, int sequence, long timeNs) {}

    /**
     * A system call.
     *
     * @param durationNs rounded down to microseconds; zero also for a call that began in an exact stretch
     * @param hasReturned false for an exec, which is logged before it is made, and again if it fails
     */
    record Call(
            Origin origin,
            int number,
            List<Long> arguments,
            long result,
            long durationNs,
            boolean hasReturned,
            List<Excerpt> excerpts)
            implements ObservedEvent {}

    /** {@code registers} are those that the signal interrupted. */
    record Signal(Origin origin, boolean fatal, int number, int code, long address, Registers registers)
            implements ObservedEvent {}

    /** The first {@code bytes} of the {@code length} that a call used at an address, as they were just after it. */
    record Excerpt(Use use, long address, long length, ByteBuffer bytes) {
        public boolean isCut() {
            return bytes.remaining() < length;
        }
    }

    /** The order is part of the format. */
    enum Use {
        /** The kernel wrote them, as in a read. */
        WRITTEN,
        /** The program sent them, as in a write. */
        SENT,
        /** A path with its NUL, or another argument that the kernel only reads. */
        ARGUMENT
    }
}

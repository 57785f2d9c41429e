package dev.forensics.replay.process;

import dev.forensics.linux.abi.Signals;
import dev.forensics.trace.syscall.SyscallTable;

/** Why replayed code has stopped running. */
public sealed interface Stop {
    /** At a syscall instruction that was not rewritten. It has not been executed. */
    record AtCall(int number) implements Stop {}

    /** The replay agent has handed back. */
    record FeedStopped() implements Stop {}

    /** A fault, a breakpoint or a finished step. */
    record Signalled(int signal, int code, long address) implements Stop {
        /** The code of a breakpoint instruction, among others. */
        public static final int FROM_KERNEL = 0x80;

        private static final int HARDWARE_BREAKPOINT = 4;

        public boolean isHardwareBreakpoint() {
            return signal == Signals.SIGTRAP && code == HARDWARE_BREAKPOINT;
        }
    }

    /** As in "the program ...". */
    default String describe() {
        if (this instanceof Signalled signalled) {
            return signalled.signal == Signals.SIGSTOP
                    ? "ran on without end"
                    : String.format("got %s at address 0x%x", Signals.name(signalled.signal), signalled.address);
        }
        return this instanceof AtCall call ? "called " + SyscallTable.name(call.number) : "made a call";
    }
}

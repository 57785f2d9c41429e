package dev.forensics.x86.ptrace;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import java.util.Optional;

/** One task under ptrace, which may be running. Every method must be called by the Java thread that attached it. */
public record Tracee(int tid) {
    public static final int OPTION_MARK_CALLS = 1;
    public static final int OPTION_TRACE_EXEC = 0x10;
    public static final int OPTION_TRACE_FORK = 2;
    public static final int OPTION_TRACE_SECCOMP = 0x80;
    public static final int OPTION_KILL_ON_EXIT = 0x100000;
    public static final int EVENT_EXEC = 4;

    private static final int SEIZE = 0x4206;
    private static final int INTERRUPT = 0x4207;
    private static final int WAIT_FOR_ALL = 0x40000000;
    private static final int CALL_STOP = Signals.SIGTRAP | 0x80;

    /** How a tracee goes on. */
    public enum Resume {
        FREELY(7),
        TO_NEXT_CALL(24),
        WITHOUT_CALLS(31),
        ONE_STEP_WITHOUT_CALLS(32);

        final int request;

        Resume(int request) {
            this.request = request;
        }
    }

    /** A thread's registered restartable-sequence area. */
    public record Rseq(long address, int length, int signature) {}

    long ptrace(int request, long address, long data) {
        return Kernel.call(Call.PTRACE, request, tid, address, data);
    }

    /** Returns zero or a negative error number. */
    public long seize(int options) {
        return ptrace(SEIZE, 0, options);
    }

    public void interrupt() {
        ptrace(INTERRUPT, 0, 0);
    }

    public TraceeState await() {
        return waitFor(0);
    }

    public TraceeState poll() {
        return waitFor(1);
    }

    /** Waits for whichever tracee of a process group has something to report. */
    public static TraceeState awaitInGroup(int leader) {
        return new Tracee(-leader).await();
    }

    private TraceeState waitFor(int flags) {
        NativeBuffer word = NativeBuffer.arguments(0);
        long result = Kernel.callToEnd(Call.WAIT4, tid, word.address(), WAIT_FOR_ALL | flags, 0);
        if (result <= 0) {
            return result == 0 ? new TraceeState.Running() : new TraceeState.Gone(-1);
        }
        int status = word.bytes().getInt(0);
        int signal = (status >> 8) & 0xff;
        if ((status & 0xff) != 0x7f) {
            return new TraceeState.Gone(status);
        }
        StoppedTracee thread = new StoppedTracee(new Tracee((int) result));
        if (status >>> 16 != 0) {
            return new TraceeState.AtEvent(thread, status >>> 16, signal);
        }
        return signal == CALL_STOP ? new TraceeState.AtCall(thread) : new TraceeState.AtSignal(thread, signal);
    }

    /** For a stop that a wait has already reported. */
    public Optional<StoppedTracee> ifStopped() {
        return Optional.of(new StoppedTracee(this)).filter(StoppedTracee::isStillStopped);
    }
}

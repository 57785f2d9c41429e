package dev.forensics.record.inject;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.abi.Signals;
import dev.forensics.record.inject.Injector.StoppedThread;
import dev.forensics.x86.ptrace.StoppedTracee;
import dev.forensics.x86.ptrace.Tracee;
import dev.forensics.x86.ptrace.TraceeState;
import dev.forensics.x86.ptrace.UserRegisters;
import java.util.Optional;
import java.util.OptionalInt;

/** Traces a thread that is about to exec, until it stands at the first instruction of the new program. */
public final class ExecWatch implements AutoCloseable {
    private static final int SIGNAL_MASK = 0x7f;

    private final ThawTimer thaw = new ThawTimer();
    private final int pid;
    private Tracee tracee;
    private int waitStatus = -1;

    /** How far the thread has come. */
    public enum Progress {
        NOT_YET,
        NEW_PROGRAM,
        GONE
    }

    public ExecWatch(int pid, int tid) {
        this.pid = pid;
        this.tracee = new Tracee(tid);
        long result = tracee.seize(Tracee.OPTION_MARK_CALLS | Tracee.OPTION_TRACE_EXEC);
        if (result < 0) {
            thaw.close();
            throw refusal(pid, result);
        }
    }

    static ForensicsException refusal(int pid, long result) {
        return new ForensicsException("cannot trace process " + pid + ": " + Errno.describe((int) -result)
                + ". End any debugger on it, run as its user or root, and in a container add CAP_SYS_PTRACE.");
    }

    public int pid() {
        return pid;
    }

    /** After {@link Progress#GONE}. */
    public int waitStatus() {
        return waitStatus;
    }

    public Progress poll() {
        TraceeState state = tracee.poll();
        if (tracee.tid() != pid && state instanceof TraceeState.Gone gone && gone.status() < 0) {
            // A thread that execs takes over the id of its process.
            tracee = new Tracee(pid);
            state = tracee.poll();
        }
        if (state instanceof TraceeState.Gone gone) {
            waitStatus = gone.status();
            return Progress.GONE;
        }
        if (state instanceof TraceeState.AtEvent event && event.event() == Tracee.EVENT_EXEC) {
            return Progress.NEW_PROGRAM;
        }
        if (state instanceof TraceeState.Stopped stop) {
            stop.thread().resume(Tracee.Resume.FREELY, stop.pendingSignal());
        }
        return Progress.NOT_YET;
    }

    /** After {@link Progress#NEW_PROGRAM}. Empty for a 32-bit program. */
    public Optional<StoppedThread> firstThread() {
        // The exec stop is still inside the call, whose result would overwrite a register.
        tracee.ifStopped().ifPresent(atExec -> atExec.resume(Tracee.Resume.TO_NEXT_CALL, 0));
        StoppedTracee thread = Stops.await(tracee).thread();
        UserRegisters registers = thread.registers();
        return registers.is64Bit()
                ? Optional.of(new StoppedThread(thread, registers.program(), new Tracee.Rseq(0, 0, 0)))
                : Optional.empty();
    }

    /** The signal that killed the new program, if that is what made its injection fail. */
    public OptionalInt deathBehind(ForensicsException failure) {
        if (failure instanceof Stops.Ended ended) {
            int signal = ended.waitStatus & SIGNAL_MASK;
            return OptionalInt.of(ended.waitStatus < 0 || signal == 0 ? Signals.SIGKILL : signal);
        }
        // Nothing else takes a thread out of a ptrace stop.
        return tracee.ifStopped().isEmpty() && StoppedProcess.isEnding(pid)
                ? OptionalInt.of(Signals.SIGKILL)
                : OptionalInt.empty();
    }

    @Override
    public void close() {
        Stops.release(tracee);
        thaw.close();
    }
}

package dev.forensics.record.inject;

import dev.forensics.agent.Abi;
import dev.forensics.agent.Binaries;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.record.inject.Injector.StoppedThread;
import dev.forensics.record.sandbox.StubExemption;
import dev.forensics.trace.syscall.SyscallNumbers;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.cpu.XsaveComponents;
import dev.forensics.x86.ptrace.Tracee;
import dev.forensics.x86.ptrace.TraceeState;
import dev.forensics.x86.ptrace.UserRegisters;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One run of the injection stub (boot.S) on a borrowed thread. Closing it gives back the thread and the code. */
final class BootStub implements AutoCloseable {
    private static final byte[] CODE = Binaries.BOOT_STUB.read();
    private static final int BYTES = CODE.length + Registers.BYTES + Long.BYTES;
    private static final int BELL = Signals.SIGURG;
    private static final long BELL_BIT = 1L << (BELL - 1);

    private final ProcessMemory memory;
    private final StoppedThread thread;
    private final long address;
    private final byte[] overwritten;
    private final UserRegisters registersAtStop;
    private final long signalMask;
    private final Optional<StubExemption> exemption;

    private boolean hasSockets;
    private boolean hasFinished;
    private boolean isThreadKept;
    private @Nullable ForensicsException failure;

    BootStub(ProcessMemory memory, List<MapsEntry> maps, StoppedThread thread, boolean needsExemption) {
        this.memory = memory;
        this.thread = thread;
        address = StubSite.forBootStub(memory, maps, BYTES);
        overwritten = memory.read(address, BYTES);
        registersAtStop = thread.tracee().registers();
        signalMask = thread.tracee().signalMask();
        // Before an exec, another process may share the descriptors, and change one that has been checked.
        exemption = Optional.of(new StubExemption(thread.tracee())).filter(any -> needsExemption && isAtExec());
    }

    /** The thread's own. While the stub runs, all signals are blocked. */
    long signalMask() {
        return signalMask;
    }

    /** After a failure the stub still runs to its end, since that is what undoes its earlier steps. */
    void run(Runnable whenSocketsExist) {
        ByteBuffer code = ProcessMemory.littleEndian(BYTES).put(CODE);
        thread.registers().write(code);
        if (!memory.write(address, code.putLong(BYTES - Long.BYTES, signalMask).array())) {
            throw new ForensicsException("this kernel forbids writing to a process's code (proc_mem.force_override)."
                    + " Boot with proc_mem.force_override=always.");
        }
        begin();
        if (isAtExec() && exemption.isEmpty()) {
            runUntil(() -> hasSockets, whenSocketsExist);
            if (!hasFinished && finishFreely() && !new AgentMemory(memory).isPresent()) {
                // Only the calls' results tell why.
                begin();
            }
        }
        runUntil(() -> false, whenSocketsExist);
        if (failure != null) {
            throw failure;
        }
    }

    private void begin() {
        thread.tracee().setRegisters(thread.registers().copy().setPc(address), thread.gsBase());
        thread.tracee().setSignalMask(-1);
        hasFinished = false;
    }

    private void runUntil(BooleanSupplier isFarEnough, Runnable whenSocketsExist) {
        while (!hasFinished && !isFarEnough.getAsBoolean()) {
            UserRegisters call = finishNextCall();
            try {
                examine(call.callNumber(), call.program(), whenSocketsExist);
            } catch (ForensicsException e) {
                failure = failure == null ? e : failure;
            }
        }
    }

    /** The program then has one thread, no handlers and no earlier agent. */
    private boolean isAtExec() {
        return registersAtStop.callNumber() == SyscallNumbers.EXECVE
                && registersAtStop.program().callResult() == 0;
    }

    /**
     * Lets the stub run to its end with one stop in place of thirty, each of which waits for a core twice. A signal is
     * left pending, and stops the thread when the stub restores the mask. Should the recorder die, the new program
     * ignores it. False if there can be no such signal.
     */
    private boolean finishFreely() {
        int tid = thread.tracee().tid();
        if ((signalMask & BELL_BIT) != 0 || Kernel.call(Call.TGKILL, tid, tid, BELL) != 0) {
            return false;
        }
        for (int signal = 0; !hasFinished; ) {
            signal = Stops.await(thread.tracee().resume(Tracee.Resume.FREELY, signal))
                    .pendingSignal();
            if (signal != 0 && thread.tracee().registers().callNumber() == SyscallNumbers.RT_SIGPROCMASK) {
                // One of the program's own may come first. Blocked again, it goes back into its queue.
                thread.tracee().setSignalMask(~BELL_BIT);
                hasFinished = signal == BELL;
            }
        }
        return true;
    }

    /** A call stops the thread twice. The only signal that can come in between is SIGSTOP, which is passed on. */
    private UserRegisters finishNextCall() {
        int signal = 0;
        for (int callStops = 0; callStops < 2; ) {
            TraceeState.Stopped state = Stops.await(thread.tracee().resume(Tracee.Resume.TO_NEXT_CALL, signal));
            signal = state.pendingSignal();
            callStops += state instanceof TraceeState.AtCall ? 1 : 0;
            if (state instanceof TraceeState.AtCall && exemption.isPresent()) {
                exemption.get().atCallStop(callStops == 1);
            }
        }
        return thread.tracee().registers();
    }

    private void examine(long number, Registers registers, Runnable whenSocketsExist) {
        long result = registers.callResult();
        boolean isOnBootPage = registers.callArgument(0) == Abi.BOOT_PAGE;
        hasFinished = isOnBootPage && (number == SyscallNumbers.MUNMAP || Kernel.isError(result));
        if (result == -Errno.EMFILE
                || (number == SyscallNumbers.RECVMSG && memory.readInt(Abi.BOOT_PAGE + Abi.BOOT_DESCRIPTORS + 4) < 0)) {
            throw new ForensicsException("the process has too few free descriptors. Raise its limit on open files.");
        }
        if (result == -Errno.ENOMEM) {
            throw new ForensicsException("the process has no room for the agent. Raise its limits on memory.");
        }
        if (number == SyscallNumbers.ARCH_PRCTL) {
            // A kernel that does not know the call gives no process the tiles.
            if ((memory.readLong(Abi.BOOT_PAGE + Abi.BOOT_COMPONENTS) & XsaveComponents.TILE_DATA) != 0) {
                throw new ForensicsException("the process may use AMX, whose registers the agent does not keep."
                        + " Start it with `forensics run`, so that it takes its fallback.");
            }
            return;
        }
        Kernel.require(result, "map the agent (the process's limits or sandbox forbid it)");
        if (number == SyscallNumbers.SOCKETPAIR && failure == null) {
            whenSocketsExist.run();
            hasSockets = true;
        }
    }

    /** The thread has been sent elsewhere, and is not to be put back. */
    void keepThread() {
        isThreadKept = true;
    }

    /** A stub that has not finished stays, and puts the thread back by itself. */
    @Override
    public void close() {
        if (!hasFinished) {
            return;
        }
        if (!isThreadKept) {
            thread.tracee().setSignalMask(signalMask);
            if (registersAtStop.callNumber() >= 0) {
                thread.tracee().setRegisters(registersAtStop);
            } else {
                thread.tracee().setRegisters(thread.registers(), thread.gsBase());
            }
        }
        memory.write(address, overwritten);
    }
}

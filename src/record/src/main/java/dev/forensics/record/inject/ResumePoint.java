package dev.forensics.record.inject;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.proc.SleepTimes;
import dev.forensics.record.resume.CutCall;
import dev.forensics.record.resume.ResumeStub;
import dev.forensics.trace.syscall.SyscallNumbers;
import dev.forensics.x86.code.Encodings;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.ptrace.Tracee;
import dev.forensics.x86.ptrace.UserRegisters;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.Set;

/** Where a stopped thread goes on. The kernel would see to this, had the thread not been sent into the agent first. */
final class ResumePoint {
    private static final int LOOK_BACK_BYTES = 48;
    private static final Set<Integer> RESUMABLE_CALLS =
            Set.of(SyscallNumbers.POLL, SyscallNumbers.NANOSLEEP, SyscallNumbers.CLOCK_NANOSLEEP, SyscallNumbers.FUTEX);

    private ResumePoint() {}

    /** The call at whose end the thread has stopped, if any. */
    static Optional<CutCall> callOf(int tid, UserRegisters stopped, SleepTimes times, ProcessMemory memory) {
        if (stopped.callNumber() < 0 || !stopped.is64Bit()) {
            return Optional.empty();
        }
        Registers registers = stopped.program();
        int number = stopped.callNumber() != SyscallNumbers.RESTART_SYSCALL
                ? (int) stopped.callNumber()
                : ResumeStub.callMadeAt(registers, memory)
                        .orElseGet(() -> resumedCall(memory, registers.pc() - Abi.SYSCALL_INSTRUCTION_BYTES));
        return Optional.of(CutCall.of(number, registers, stopped, times, tid));
    }

    /** An interrupted call starts again, and so goes through the agent. */
    static Registers of(UserRegisters stopped, Optional<CutCall> call, Tracee.Rseq rseq, ProcessMemory memory) {
        return call.filter(CutCall::isInterrupted)
                .map(CutCall::fromItsStart)
                .orElseGet(
                        () -> rseq.address() == 0 ? stopped.program() : abortSequence(stopped.program(), rseq, memory));
    }

    /**
     * A sleep that was stopped before goes on as restart_syscall, which fails with EINTR once a signal handler has run,
     * the agent's included. Its arguments are still in the registers, and its number is usually in the code before it.
     */
    private static int resumedCall(ProcessMemory memory, long site) {
        int number = Encodings.lastCallNumberIn(memory.readBuffer(site - LOOK_BACK_BYTES, LOOK_BACK_BYTES)
                        .array())
                .orElse(-1);
        return RESUMABLE_CALLS.contains(number) ? number : SyscallNumbers.RESTART_SYSCALL;
    }

    /** A restartable sequence that was interrupted must not go on: another thread may have used its CPU's data. */
    private static Registers abortSequence(Registers registers, Tracee.Rseq rseq, ProcessMemory memory) {
        // struct rseq points to a struct rseq_cs: version and flags, start, length, where to abort to.
        ByteBuffer sequence = memory.readBuffer(memory.readLong(rseq.address() + Long.BYTES), 4 * Long.BYTES);
        boolean isInside = Long.compareUnsigned(registers.pc() - sequence.getLong(8), sequence.getLong(16)) < 0;
        return isInside ? registers.setPc(sequence.getLong(24)) : registers;
    }
}

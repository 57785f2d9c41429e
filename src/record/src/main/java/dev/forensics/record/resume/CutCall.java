package dev.forensics.record.resume;

import dev.forensics.agent.Abi;
import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.proc.SleepTimes;
import dev.forensics.trace.syscall.SyscallNumbers;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.ptrace.UserRegisters;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.Set;

/**
 * A system call at whose end a thread has been stopped.
 *
 * @param program the program's registers, with the pc after its instruction
 * @param inKernel the registers that the kernel got, in which the agent may have replaced pointers
 * @param waitedNs how long the thread had slept in it at least
 */
public record CutCall(int number, Registers program, Registers inKernel, long waitedNs) {
    /** ERESTARTNOHAND: the kernel makes the call again, unless a handler runs first. */
    public static final long RESTART_WITHOUT_HANDLER = -514;

    /** ERESTART_RESTARTBLOCK: the same through restart_syscall, with what is left of the timeout. */
    public static final long RESTART_REST = -516;

    /** ERESTARTSYS: also after a handler with SA_RESTART. */
    private static final long RESTART_WITH_FLAG = -512;
    /** ERESTARTNOINTR. */
    private static final long RESTART_ALWAYS = -513;

    private static final Set<Long> RESTART_RESULTS =
            Set.of(RESTART_WITH_FLAG, RESTART_ALWAYS, RESTART_WITHOUT_HANDLER, RESTART_REST);
    private static final Set<Long> FUTEX_LOCKS = Set.of(6L, 13L);

    private static final int FUTEX_COMMAND_MASK = 0x7f;

    /** Asks how long the thread has slept only if that can matter. Most threads wait for a futex with no relative timeout. */
    public static CutCall of(int number, Registers program, UserRegisters stopped, SleepTimes times, int tid) {
        CutCall call = new CutCall(number, program, stopped.program(), 0);
        return call.isInterrupted() && (number != SyscallNumbers.FUTEX || call.hasRelativeFutexTimeout())
                ? new CutCall(number, program, call.inKernel, times.sleptNs(tid))
                : call;
    }

    /** Whether the kernel would make the call again by itself. */
    public boolean isRestartedByKernel() {
        return RESTART_RESULTS.contains(result());
    }

    public long result() {
        return inKernel.callResult();
    }

    /** Whether it has ended with nothing done. An interrupted close has still closed its descriptor. */
    public boolean isInterrupted() {
        return isRestartedByKernel()
                || (result() == -Errno.EINTR && number != SyscallNumbers.CLOSE)
                || hasFaultedSleep();
    }

    /** The stop has made the kernel write the time left, to a constant perhaps. If the fault has another cause, it recurs. */
    boolean hasFaultedSleep() {
        return result() == -Errno.EFAULT
                && (number == SyscallNumbers.NANOSLEEP || number == SyscallNumbers.CLOCK_NANOSLEEP);
    }

    boolean hasRelativeFutexTimeout() {
        return (argument(1) & FUTEX_COMMAND_MASK) == 0 && argument(3) != 0;
    }

    long argument(int index) {
        return program.callArgument(index);
    }

    /**
     * For a thread in the agent, whose block has the registers for the call as it stands. Gives it those for the rest, if
     * any, and says how the call ends if a handler has to run first.
     */
    public void leaveTo(ProcessMemory memory, long block, Optional<Registers> rest) {
        rest.ifPresent(registers -> memory.write(block + Abi.THREAD_AT_REGISTERS, registers.toBytes()));
        if (rest.isPresent() || (isInterrupted() && result() != RESTART_ALWAYS && !isLocking())) {
            ByteBuffer ending = ProcessMemory.littleEndian(Abi.CUT_CALL_SIZE)
                    .putLong(Abi.CUT_CALL_AT_PC, program.pc())
                    .putLong(Abi.CUT_CALL_AT_STACK, program.stackPointer())
                    .putLong(Abi.CUT_CALL_AT_RESULT, isInterrupted() ? -Errno.EINTR : result())
                    .putInt(Abi.CUT_CALL_AT_HEEDS_RESTART_FLAG, result() == RESTART_WITH_FLAG ? 1 : 0);
            memory.write(block + Abi.THREAD_AT_CUT_CALL, ending.array());
        }
    }

    /** The agent waits for a priority-inheritance lock in a call of its own. The program's never fails with EINTR. */
    private boolean isLocking() {
        return number == SyscallNumbers.FUTEX && FUTEX_LOCKS.contains(argument(1) & FUTEX_COMMAND_MASK);
    }

    /** The registers with which the program makes the whole call again. */
    public Registers fromItsStart() {
        return program.copy().setCallNumber(number).setPc(program.pc() - Abi.SYSCALL_INSTRUCTION_BYTES);
    }
}

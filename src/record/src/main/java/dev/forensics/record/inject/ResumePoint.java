package dev.forensics.record.inject;

import dev.forensics.agent.Abi;
import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.cpu.Registers;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.ptrace.Tracee;
import dev.forensics.linux.ptrace.UserRegisters;
import dev.forensics.trace.syscall.SyscallNumbers;
import java.nio.ByteBuffer;
import java.util.Set;

/** Where a stopped thread goes on. The kernel would see to this, had the thread not been sent into the agent first. */
final class ResumePoint {
    /** ERESTARTNOHAND. */
    static final long RESTART_WITHOUT_HANDLER = -514;

    /** ERESTARTSYS, ERESTARTNOINTR, ERESTARTNOHAND and ERESTART_RESTARTBLOCK. */
    private static final Set<Long> RESTART_RESULTS = Set.of(-512L, -513L, -514L, -516L);

    private static final int LOOK_BACK_BYTES = 48;
    private static final byte MOVE_TO_EAX = (byte) 0xb8;
    private static final Set<Integer> RESUMABLE_CALLS =
            Set.of(SyscallNumbers.POLL, SyscallNumbers.NANOSLEEP, SyscallNumbers.CLOCK_NANOSLEEP, SyscallNumbers.FUTEX);

    private ResumePoint() {}

    /** An interrupted close has still closed its descriptor. */
    static boolean hasFailedForTheStop(UserRegisters stopped) {
        return stopped.callNumber() >= 0
                && stopped.callNumber() != SyscallNumbers.CLOSE
                && stopped.program().get(Registers.RAX) == -Errno.EINTR;
    }

    static Registers of(UserRegisters stopped, Tracee.Rseq rseq, ProcessMemory memory) {
        Registers registers = stopped.program();
        long result = registers.get(Registers.RAX);
        long number = stopped.callNumber();
        if ((number >= 0 && RESTART_RESULTS.contains(result)) || hasFailedForTheStop(stopped)) {
            // The stop has cut a blocking call short. It starts again, and so goes through the agent.
            long site = registers.pc() - Abi.SYSCALL_INSTRUCTION_BYTES;
            return registers
                    .set(Registers.RAX, number == SyscallNumbers.RESTART_SYSCALL ? resumedCall(memory, site) : number)
                    .set(Registers.RIP, site);
        }
        return rseq.address() == 0 ? registers : abortSequence(registers, rseq, memory);
    }

    /**
     * A sleep that was stopped before goes on as restart_syscall, which fails with EINTR once a signal handler has run,
     * the agent's included. Its arguments are still in the registers, and its number is usually in the code before it.
     */
    private static long resumedCall(ProcessMemory memory, long site) {
        ByteBuffer code = memory.readBuffer(site - LOOK_BACK_BYTES, LOOK_BACK_BYTES);
        for (int at = LOOK_BACK_BYTES - 1 - Integer.BYTES; at >= 0; at--) {
            if (code.get(at) == MOVE_TO_EAX && Integer.compareUnsigned(code.getInt(at + 1), 512) < 0) {
                return RESUMABLE_CALLS.contains(code.getInt(at + 1))
                        ? code.getInt(at + 1)
                        : SyscallNumbers.RESTART_SYSCALL;
            }
        }
        return SyscallNumbers.RESTART_SYSCALL;
    }

    /** A restartable sequence that was interrupted must not go on: another thread may have used its CPU's data. */
    private static Registers abortSequence(Registers registers, Tracee.Rseq rseq, ProcessMemory memory) {
        // struct rseq points to a struct rseq_cs: version and flags, start, length, where to abort to.
        ByteBuffer sequence = memory.readBuffer(memory.readLong(rseq.address() + Long.BYTES), 4 * Long.BYTES);
        boolean isInside = Long.compareUnsigned(registers.pc() - sequence.getLong(8), sequence.getLong(16)) < 0;
        return isInside ? registers.set(Registers.RIP, sequence.getLong(24)) : registers;
    }
}

package dev.forensics.record.inject;

import dev.forensics.agent.Abi;
import dev.forensics.agent.Binaries;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.proc.SleepTimes;
import dev.forensics.record.code.ResidentCode;
import dev.forensics.record.resume.CutCall;
import dev.forensics.record.resume.ResumeStub;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.ptrace.StoppedTracee;
import dev.forensics.x86.ptrace.Tracee;
import dev.forensics.x86.ptrace.UserRegisters;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/**
 * Gets the threads of a leaving agent out of the program's calls, which they then go on with natively. It uses ptrace,
 * because a program can take or see any signal: with sigtimedwait, through a signalfd, or after an exec.
 */
public final class Sleepers {
    /** From the end of each window's call (window.h) to where a thread goes on whose call was not made. */
    private static final Map<Long, Long> WINDOWS = readWindows();

    private static final long LONGEST_SLEEP_NS = 100_000_000;

    private final ProcessMemory memory;
    private final SleepTimes times;
    private final ResumeStub stub;

    private Sleepers(int pid, ProcessMemory memory, List<Integer> tids) {
        this.memory = memory;
        times = new SleepTimes(tids);
        OptionalLong address = ResidentCode.install(memory, ResumeStub.code());
        stub = new ResumeStub(pid, memory, () -> address);
    }

    /** Wakes those that sleep now. One that cannot be traced leaves when its call ends. */
    public static void wake(int pid, ProcessMemory memory) {
        List<Integer> tids =
                ProcFiles.threads(pid).stream().filter(Sleepers::sleepsInWindow).toList();
        if (!tids.isEmpty()) {
            Sleepers sleepers = new Sleepers(pid, memory, tids);
            tids.forEach(tid -> sleepers.wake(new Tracee(tid)));
        }
    }

    private static Map<Long, Long> readWindows() {
        Map<Long, Long> windows = new HashMap<>();
        LongBuffer table = ByteBuffer.wrap(Binaries.WINDOWS.read())
                .order(ByteOrder.LITTLE_ENDIAN)
                .asLongBuffer();
        for (long[] window = new long[3]; table.hasRemaining(); ) {
            table.get(window);
            windows.put(window[1] + Abi.SYSCALL_INSTRUCTION_BYTES, window[2]);
        }
        return windows;
    }

    /** The line ends with the pc. A thread in an uninterruptible sleep would not stop. */
    private static boolean sleepsInWindow(int tid) {
        String line = ProcFiles.text(tid, "syscall").strip();
        int pc = line.lastIndexOf(" 0x");
        return pc > 0
                && WINDOWS.containsKey(Long.parseUnsignedLong(line.substring(pc + " 0x".length()), 16))
                && !ProcFiles.field(tid, "status", "State").contains("D");
    }

    private void wake(Tracee tracee) {
        if (tracee.seize(0) != 0) {
            return;
        }
        try {
            tracee.interrupt();
            StoppedTracee thread =
                    Stops.awaitInterrupt(tracee, LONGEST_SLEEP_NS).thread();
            endCall(thread);
            thread.detach(0);
        } catch (ForensicsException goneOrStuck) {
            LateStoppers.add(tracee);
        }
    }

    /** Each write leaves a thread that would be fine if the recorder died before the next. */
    private void endCall(StoppedTracee tracee) {
        UserRegisters stopped = tracee.registers();
        if (!StoppedProcess.isInAgent(stopped)) {
            // It has woken by itself and left meanwhile.
            ResumePoint.callOf(tracee.tid(), stopped, times, memory)
                    .ifPresent(call -> NativeCalls.resume(tracee, call, stub));
            return;
        }
        Long missed = WINDOWS.get(stopped.program().pc());
        if (missed == null || stopped.callNumber() < 0) {
            return;
        }
        long block = stopped.gsBase();
        Registers program = Registers.read(memory.readBuffer(block + Abi.THREAD_AT_REGISTERS, Registers.BYTES));
        CutCall call = CutCall.of(program.callNumber(), program, stopped, times, tracee.tid());
        if (call.isInterrupted()) {
            tracee.setRegisters(stopped.program().setPc(missed), block);
        }
        // The agent steps back over the instruction of a call that was not made.
        int stepBack = call.isInterrupted() ? Abi.SYSCALL_INSTRUCTION_BYTES : 0;
        call.leaveTo(memory, block, stub.resume(call).map(rest -> rest.setPc(rest.pc() + stepBack)));
    }
}

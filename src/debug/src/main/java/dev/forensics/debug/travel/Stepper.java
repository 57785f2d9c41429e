package dev.forensics.debug.travel;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.ReplayThread;
import dev.forensics.replay.process.SandboxedTracee.Arrival;
import dev.forensics.replay.process.Stop;
import dev.forensics.x86.code.Patch;
import dev.forensics.x86.code.ProbePlanner;
import dev.forensics.x86.cpu.Registers;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Predicate;

/** Executes one of the program's instructions as it was written, leaving no trace of the trap flag. */
final class Stepper {
    private static final long TRAP_FLAG = 0x100;
    private static final int INSTRUCTION_BYTES = 16;
    private static final int LONGEST_TRAMPOLINE = 32;
    private static final Stop STEPPED = new Stop.Signalled(Signals.SIGTRAP, 2, 0);

    private final ReplayProcess process;
    private final ProcessMemory memory;
    private final ReplayThread thread;
    private final OriginalCode code;
    private final ArmedTraps traps;
    private final Predicate<Arrival> isExpectedFault;

    Stepper(
            ReplayProcess process,
            ReplayThread thread,
            OriginalCode code,
            ArmedTraps traps,
            Predicate<Arrival> isExpectedFault) {
        this.process = process;
        this.memory = process.memory();
        this.thread = thread;
        this.code = code;
        this.traps = traps;
        this.isExpectedFault = isExpectedFault;
    }

    static boolean isDone(Arrival arrival) {
        return arrival.stop().equals(STEPPED);
    }

    /** Any stop but a call or a fault comes back as one that {@link #isDone}. */
    Arrival run(Registers from, boolean isOneStep) {
        Arrival arrival = process.run(thread, from, isOneStep, isExpectedFault);
        Registers registers = arrival.registers();
        registers.set(Registers.FLAGS, registers.get(Registers.FLAGS) & ~TRAP_FLAG);
        return traps.isDebugTrap(arrival.stop()) ? new Arrival(STEPPED, registers) : arrival;
    }

    Arrival step(Registers from) {
        long pc = from.pc();
        BreakpointSite site = traps.at(pc);
        if (site != null) {
            site.uncover(process);
        }
        Optional<Patch> rewrite = code.undoableAt(pc);
        byte[] present =
                rewrite.map(patch -> memory.read(pc, patch.original().length)).orElse(new byte[0]);
        rewrite.ifPresent(patch -> memory.write(pc, patch.original()));
        Arrival arrival = execute(from);
        rewrite.ifPresent(patch -> memory.write(pc, present));
        if (site != null) {
            site.cover(process);
        }
        return leaveTrampoline(arrival);
    }

    private Arrival execute(Registers from) {
        byte[] instruction = Arrays.copyOf(memory.read(from.pc(), INSTRUCTION_BYTES), INSTRUCTION_BYTES);
        if (isRepeated(instruction)) {
            return finishRepeated(from, from.pc() + ProbePlanner.instructionLength(instruction));
        }
        // A syscall stops by itself, and would copy the trap flag to r11.
        boolean isCall = instruction[0] == 0x0f && instruction[1] == 0x05;
        Arrival arrival = run(pastBreakpoint(from), !isCall);
        if (isDone(arrival) && instruction[0] == (byte) 0x9c) {
            long pushed = arrival.registers().get(Registers.RSP);
            memory.writeLong(pushed, memory.readLong(pushed) & ~TRAP_FLAG);
        }
        return arrival;
    }

    private static Registers pastBreakpoint(Registers registers) {
        return registers.copy().set(Registers.FLAGS, registers.get(Registers.FLAGS) | Registers.RESUME_FLAG);
    }

    boolean isRepeatedAt(long pc) {
        return isRepeated(memory.read(pc, INSTRUCTION_BYTES));
    }

    static boolean isRepeated(byte[] instruction) {
        return instruction.length > 1
                && ((instruction[0] & 0xfe) == 0xf2 || (instruction[1] & 0xfe) == 0xf2)
                && ProbePlanner.isRepeatedString(instruction);
    }

    /** A single step would do just one round. */
    private Arrival finishRepeated(Registers from, long next) {
        byte[] covered = memory.read(next, 1);
        memory.write(next, BreakpointSite.INT3);
        Arrival arrival = new Arrival(STEPPED, from);
        while (isDone(arrival) && arrival.registers().pc() == from.pc()) {
            arrival = run(pastBreakpoint(arrival.registers()), false);
        }
        memory.write(next, covered);
        return ArmedTraps.isInt3(arrival.stop())
                ? new Arrival(STEPPED, arrival.registers().set(Registers.RIP, next))
                : arrival;
    }

    /** A function of the vDSO counts as one instruction. */
    Arrival leaveTrampoline(Arrival inside) {
        Arrival arrival = inside;
        for (int steps = 0;
                steps < LONGEST_TRAMPOLINE
                        && isDone(arrival)
                        && code.isTrampoline(arrival.registers().pc());
                steps++) {
            arrival = run(arrival.registers(), true);
        }
        while (isDone(arrival) && OriginalCode.isAgent(arrival.registers().pc())) {
            arrival = run(arrival.registers(), false);
        }
        return arrival;
    }
}

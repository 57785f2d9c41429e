package dev.forensics.debug.travel;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.ReplayThread;
import dev.forensics.replay.process.SandboxedTracee.Arrival;
import dev.forensics.replay.process.Stop;
import dev.forensics.x86.code.Encodings;
import dev.forensics.x86.code.Patch;
import dev.forensics.x86.code.ProbePlanner;
import dev.forensics.x86.cpu.Registers;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Predicate;

/** Executes one of the program's instructions as it was written, leaving no trace of the trap flag. */
final class Stepper {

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
        registers.clearStepping();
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
        if (Encodings.isRepeated(instruction)) {
            return finishRepeated(from, from.pc() + ProbePlanner.instructionLength(instruction));
        }
        // A system call stops by itself, and would save the trap flag in a register.
        boolean isCall = Encodings.isSystemCall(instruction, 0);
        Arrival arrival = run(from.pastBreakpoint(), !isCall);
        if (isDone(arrival) && Encodings.pushesFlags(instruction)) {
            long pushed = arrival.registers().stackPointer();
            memory.writeLong(pushed, Registers.withoutStepping(memory.readLong(pushed)));
        }
        return arrival;
    }

    boolean isRepeatedAt(long pc) {
        return Encodings.isRepeated(memory.read(pc, INSTRUCTION_BYTES));
    }

    /** A single step would do just one round. */
    private Arrival finishRepeated(Registers from, long next) {
        byte[] covered = memory.read(next, Encodings.BREAKPOINT_BYTES);
        memory.write(next, Encodings.breakpoint());
        Arrival arrival = new Arrival(STEPPED, from);
        while (isDone(arrival) && arrival.registers().pc() == from.pc()) {
            arrival = run(arrival.registers().pastBreakpoint(), false);
        }
        memory.write(next, covered);
        return ArmedTraps.isBreakpointTrap(arrival.stop())
                ? new Arrival(STEPPED, arrival.registers().setPc(next))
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

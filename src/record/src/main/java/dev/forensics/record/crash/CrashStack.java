package dev.forensics.record.crash;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.elf.FrameRule;
import dev.forensics.linux.elf.FrameTables;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.x86.cpu.FrameRegisters;
import dev.forensics.x86.cpu.Registers;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;

/** The callers of a thread that stands still, by the unwind tables and else by frame pointers. Its memory is untrusted. */
final class CrashStack {
    private static final int DEEPEST = 128;

    /** An instruction in a mapped ELF file. */
    record Frame(String file, FrameTables tables, long offset) {}

    private final ProcessMemory memory;
    private final LongFunction<Optional<Frame>> code;
    private final List<Frame> frames = new ArrayList<>();
    private boolean isInFaultHandler;

    CrashStack(ProcessMemory memory, LongFunction<Optional<Frame>> code, Registers registers) {
        this.memory = memory;
        this.code = code;
        Optional<FrameRegisters> next = Optional.of(FrameRegisters.of(registers));
        for (int depth = 0; depth < DEEPEST && next.isPresent(); depth++) {
            next = isAtSigreturn(next.get()) ? Optional.of(leaveHandler(next.get())) : leaveFunction(next.get());
        }
    }

    /** Innermost first. If the thread is handling a fault, they begin at the first one that it has not returned from. */
    List<Frame> frames() {
        return frames;
    }

    boolean isInFaultHandler() {
        return isInFaultHandler;
    }

    private boolean isAtSigreturn(FrameRegisters registers) {
        return registers.isAfterCall()
                && FrameRegisters.returnsFromSignal(memory.read(registers.pc(), FrameRegisters.SIGRETURN_BYTES));
    }

    private FrameRegisters leaveHandler(FrameRegisters registers) {
        if (Signals.isFault(FrameRegisters.signalOfContext(registers.sp(), memory::readLong))) {
            isInFaultHandler = true;
            frames.clear();
        }
        return FrameRegisters.ofContext(registers.sp(), memory::readLong);
    }

    private Optional<FrameRegisters> leaveFunction(FrameRegisters registers) {
        Optional<Frame> frame = code.apply(registers.instruction());
        frame.ifPresent(frames::add);
        // After a call through a bad pointer, the return address is on top.
        boolean isWildCall = frame.isEmpty()
                && !registers.isAfterCall()
                && code.apply(memory.readLong(registers.sp())).isPresent();
        FrameRule rule = isWildCall
                ? FrameRule.ENTRY
                : frame.flatMap(known -> known.tables.ruleAt(known.offset)).orElse(FrameRule.FRAME_POINTER);
        return registers.caller(rule, memory::readLong);
    }
}

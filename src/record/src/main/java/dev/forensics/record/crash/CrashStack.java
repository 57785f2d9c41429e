package dev.forensics.record.crash;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.elf.FrameRule;
import dev.forensics.linux.elf.FrameTables;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.x86.cpu.Registers;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;

/** The callers of a thread that stands still, by the unwind tables and else by frame pointers. Its memory is untrusted. */
final class CrashStack {
    private static final int DEEPEST = 128;

    /** {@code mov $15, %rax} or {@code %eax}, then {@code syscall}: where a signal handler returns to. */
    private static final List<String> SIGRETURNS = List.of("48c7c00f0000000f05", "b80f0000000f05");

    // By DWARF number: a register's place in Registers, and in a signal frame's machine context.
    private static final int[] PLACES_IN_THREAD = {0, 2, 1, 3, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15};
    private static final int[] PLACES_IN_CONTEXT = {13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7};

    // From the start of a signal frame's ucontext.
    private static final int CONTEXT_AT_REGISTERS = 40;
    private static final int CONTEXT_AT_RIP = 168;
    private static final int CONTEXT_AT_SIGNAL = 304;

    /** An instruction in a mapped ELF file. */
    record Frame(String file, FrameTables tables, long offset) {}

    private final ProcessMemory memory;
    private final LongFunction<Optional<Frame>> code;
    private final List<Frame> frames = new ArrayList<>();
    private final long[] values = new long[FrameRule.REGISTERS];
    private boolean isInFaultHandler;
    private long pc;

    /** Whether {@code pc} follows a call, which may be the last instruction of its function. */
    private boolean isReturnAddress;

    CrashStack(ProcessMemory memory, LongFunction<Optional<Frame>> code, Registers registers) {
        this.memory = memory;
        this.code = code;
        pc = registers.pc();
        Arrays.setAll(values, number -> registers.get(PLACES_IN_THREAD[number]));
        for (int depth = 0; depth < DEEPEST; depth++) {
            if (isAtSigreturn()) {
                leaveHandler();
            } else if (!leaveFunction()) {
                break;
            }
        }
    }

    /** Innermost first. If the thread is handling a fault, they begin at the first one that it has not returned from. */
    List<Frame> frames() {
        return frames;
    }

    boolean isInFaultHandler() {
        return isInFaultHandler;
    }

    private boolean isAtSigreturn() {
        return isReturnAddress
                && SIGRETURNS.stream().anyMatch(HexFormat.of().formatHex(memory.read(pc, 9))::startsWith);
    }

    private void leaveHandler() {
        long rsp = values[FrameRule.RSP];
        if (Signals.isFault(memory.readInt(rsp + CONTEXT_AT_SIGNAL))) {
            isInFaultHandler = true;
            frames.clear();
        }
        pc = memory.readLong(rsp + CONTEXT_AT_RIP);
        Arrays.setAll(
                values,
                number -> memory.readLong(rsp + CONTEXT_AT_REGISTERS + (long) Long.BYTES * PLACES_IN_CONTEXT[number]));
        isReturnAddress = false;
    }

    private boolean leaveFunction() {
        long rsp = values[FrameRule.RSP];
        Optional<Frame> frame = code.apply(isReturnAddress ? pc - 1 : pc);
        frame.ifPresent(frames::add);
        // After a call through a bad pointer, the return address is on top.
        boolean isWildCall = frame.isEmpty()
                && !isReturnAddress
                && code.apply(memory.readLong(rsp)).isPresent();
        FrameRule rule = isWildCall
                ? FrameRule.ENTRY
                : frame.flatMap(known -> known.tables.ruleAt(known.offset)).orElse(FrameRule.FRAME_POINTER);
        long base = values[rule.baseRegister()] + rule.baseOffset();
        if (rule.isOutermost() || base < rsp) {
            return false;
        }
        pc = memory.readLong(base - Long.BYTES);
        rule.saved().forEach((number, offset) -> values[number] = memory.readLong(base + offset));
        values[FrameRule.RSP] = base;
        isReturnAddress = true;
        return pc != 0;
    }
}

package dev.forensics.x86.cpu;

import dev.forensics.linux.elf.FrameRule;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.function.LongUnaryOperator;

/**
 * The registers of one frame of a stack, by their DWARF numbers. In a caller, only those that calls preserve mean
 * anything. It is immutable.
 */
public final class FrameRegisters {
    public static final int RAX = 0;
    public static final int RDX = 1;
    public static final int RCX = 2;
    public static final int RBX = 3;
    public static final int RSI = 4;
    public static final int RDI = 5;

    /** How much code {@link #returnsFromSignal} needs. */
    public static final int SIGRETURN_BYTES = 9;

    /** {@code mov $15, %rax} or {@code %eax}, then {@code syscall}. */
    private static final List<String> SIGRETURNS = List.of("48c7c00f0000000f05", "b80f0000000f05");

    // By DWARF number: a register's place in Registers, and in a signal frame's machine context.
    private static final int[] PLACES_IN_THREAD = {0, 2, 1, 3, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15};
    private static final int[] PLACES_IN_CONTEXT = {13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7};

    // From the start of a signal frame's ucontext.
    private static final int CONTEXT_AT_REGISTERS = 40;
    private static final int CONTEXT_AT_RIP = 168;
    private static final int CONTEXT_AT_SIGNAL = 304;

    private final long pc;
    private final long[] values;
    private final boolean isAfterCall;

    private FrameRegisters(long pc, long[] values, boolean isAfterCall) {
        this.pc = pc;
        this.values = values;
        this.isAfterCall = isAfterCall;
    }

    /** A thread's innermost frame. */
    public static FrameRegisters of(Registers registers) {
        long[] values = new long[FrameRule.REGISTERS];
        Arrays.setAll(values, number -> registers.get(PLACES_IN_THREAD[number]));
        return new FrameRegisters(registers.pc(), values, false);
    }

    /** A frame that a call will return to. Its other registers are zero. */
    public static FrameRegisters ofCaller(long returnAddress, long stackPointer, long framePointer) {
        long[] values = new long[FrameRule.REGISTERS];
        values[FrameRule.RSP] = stackPointer;
        values[FrameRule.RBP] = framePointer;
        return new FrameRegisters(returnAddress, values, true);
    }

    /** The frame that a signal interrupted, from the address of its handler's ucontext. */
    public static FrameRegisters ofContext(long context, LongUnaryOperator memory) {
        long[] values = new long[FrameRule.REGISTERS];
        Arrays.setAll(
                values,
                number -> memory.applyAsLong(
                        context + CONTEXT_AT_REGISTERS + (long) Long.BYTES * PLACES_IN_CONTEXT[number]));
        return new FrameRegisters(memory.applyAsLong(context + CONTEXT_AT_RIP), values, false);
    }

    public static int signalOfContext(long context, LongUnaryOperator memory) {
        return (int) memory.applyAsLong(context + CONTEXT_AT_SIGNAL);
    }

    /** Whether this code is what a signal handler returns to. The stack pointer there is that of the ucontext. */
    public static boolean returnsFromSignal(byte[] code) {
        return SIGRETURNS.stream().anyMatch(HexFormat.of().formatHex(code)::startsWith);
    }

    public long pc() {
        return pc;
    }

    /** Whether the pc is a return address. */
    public boolean isAfterCall() {
        return isAfterCall;
    }

    /** An address inside the present instruction, for tables: a call may be the last instruction of its function. */
    public long instruction() {
        return isAfterCall ? pc - 1 : pc;
    }

    public long sp() {
        return values[FrameRule.RSP];
    }

    public long fp() {
        return values[FrameRule.RBP];
    }

    /** From 8 on, the number is that of the name, as in r13. */
    public long get(int dwarfNumber) {
        return values[dwarfNumber];
    }

    /** Empty for a register that the call which this frame waits for may have changed. */
    public Optional<Long> known(int dwarfNumber) {
        boolean isPreserved =
                dwarfNumber == RBX || dwarfNumber == FrameRule.RBP || dwarfNumber == FrameRule.RSP || dwarfNumber >= 12;
        return isPreserved || !isAfterCall ? Optional.of(values[dwarfNumber]) : Optional.empty();
    }

    /** Empty if the rule says that there is none, or leads down the stack. */
    public Optional<FrameRegisters> caller(FrameRule rule, LongUnaryOperator memory) {
        long base = values[rule.baseRegister()] + rule.baseOffset();
        if (rule.isOutermost() || base < sp()) {
            return Optional.empty();
        }
        long[] callers = values.clone();
        rule.saved().forEach((number, offset) -> callers[number] = memory.applyAsLong(base + offset));
        callers[FrameRule.RSP] = base;
        return Optional.of(new FrameRegisters(memory.applyAsLong(base - Long.BYTES), callers, true))
                .filter(caller -> caller.pc != 0);
    }
}

package dev.forensics.x86.dataflow;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import dev.forensics.x86.cpu.FrameRegisters;
import dev.forensics.x86.cpu.Registers;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongUnaryOperator;

/**
 * The general registers and the memory that a thread will have further on in its code, as far as moves, sums and the
 * stack's instructions tell. A store to an unknown address is taken to miss the words that link frames.
 */
public final class ForeseenState {
    /** It is no address, so nothing is found there. */
    public static final long UNKNOWN = 0x8BAD_0000_0000_0000L;

    private static final int[] DWARF_NUMBERS = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    private static final int[] LOST_IN_CALLS = {
        Registers.RAX,
        Registers.RCX,
        Registers.RDX,
        Registers.RSI,
        Registers.RDI,
        Registers.R8,
        Registers.R9,
        Registers.R10,
        Registers.R11
    };

    private final long[] registers;
    private final Map<Long, Long> stored;
    private final LongUnaryOperator memory;

    private ForeseenState(long[] registers, Map<Long, Long> stored, LongUnaryOperator memory) {
        this.registers = registers;
        this.stored = stored;
        this.memory = memory;
    }

    /** {@code memory} reads a word. */
    public static ForeseenState of(FrameRegisters frame, LongUnaryOperator memory) {
        ForeseenState state = new ForeseenState(new long[Registers.GENERAL_COUNT], new HashMap<>(), memory);
        for (int register = 0; register < Registers.GENERAL_COUNT; register++) {
            state.registers[register] = frame.get(DWARF_NUMBERS[register]);
        }
        if (frame.isAfterCall()) {
            state.passCall();
        }
        return state;
    }

    ForeseenState copy() {
        return new ForeseenState(registers.clone(), new HashMap<>(stored), memory);
    }

    public long sp() {
        return registers[Registers.RSP];
    }

    public long fp() {
        return registers[Registers.RBP];
    }

    /** By its number in {@link Registers}, which from 8 on is that of its name. */
    public long numbered(int register) {
        return registers[register];
    }

    public long word(long address) {
        Long value = stored.get(address);
        return address == UNKNOWN ? UNKNOWN : value != null ? value : memory.applyAsLong(address);
    }

    void passCall() {
        for (int register : LOST_IN_CALLS) {
            registers[register] = UNKNOWN;
        }
    }

    void push(long value) {
        registers[Registers.RSP] = sum(sp(), -Long.BYTES);
        store(sp(), value);
    }

    long pop() {
        long value = word(sp());
        registers[Registers.RSP] = sum(sp(), Long.BYTES);
        return value;
    }

    /** Any instruction that leaves the flow of control alone. */
    void execute(Instruction instruction) {
        switch (instruction.getMnemonic()) {
            case Mnemonic.PUSH -> push(operand(instruction, 0));
            case Mnemonic.PUSHFQ -> push(UNKNOWN);
            case Mnemonic.POP -> assign(instruction, pop());
            case Mnemonic.POPFQ -> pop();
            case Mnemonic.LEAVE -> {
                registers[Registers.RSP] = fp();
                registers[Registers.RBP] = pop();
            }
            case Mnemonic.MOV -> assign(instruction, operand(instruction, 1));
            case Mnemonic.LEA -> assign(instruction, address(instruction));
            case Mnemonic.ADD, Mnemonic.SUB, Mnemonic.AND -> assign(instruction, computed(instruction));
            default -> {
                if (instruction.getOp0Kind() == OpKind.MEMORY && EarlierState.stores(instruction)) {
                    store(address(instruction), UNKNOWN);
                }
                EarlierState.writtenBy(instruction).stream()
                        .filter(Register::isGPR64)
                        .forEach(register -> registers[register - Register.RAX] = UNKNOWN);
            }
        }
    }

    private long computed(Instruction instruction) {
        long left = operand(instruction, 0);
        long right = operand(instruction, 1);
        if (left == UNKNOWN || right == UNKNOWN) {
            return UNKNOWN;
        }
        return switch (instruction.getMnemonic()) {
            case Mnemonic.ADD -> left + right;
            case Mnemonic.SUB -> left - right;
            default -> left & right;
        };
    }

    /** Only whole words are followed. */
    long operand(Instruction instruction, int index) {
        int kind = instruction.getOpKind(index);
        if (kind == OpKind.REGISTER) {
            return register(instruction.getOpRegister(index));
        } else if (kind == OpKind.MEMORY) {
            return isWord(instruction) ? word(address(instruction)) : UNKNOWN;
        }
        return kind >= OpKind.IMMEDIATE8 && kind <= OpKind.IMMEDIATE32TO64 ? instruction.getImmediate(index) : UNKNOWN;
    }

    private void assign(Instruction instruction, long value) {
        if (instruction.getOp0Kind() == OpKind.MEMORY) {
            long address = address(instruction);
            // Adding zero to the stack is a fence, and changes nothing.
            boolean isFence = instruction.getMnemonic() == Mnemonic.ADD && operand(instruction, 1) == 0;
            if (!isFence) {
                store(address, isWord(instruction) ? value : UNKNOWN);
            }
        } else if (Register.isGPR(instruction.getOp0Register())) {
            int register = instruction.getOp0Register();
            registers[Register.getFullRegister(register) - Register.RAX] = Register.isGPR64(register) ? value : UNKNOWN;
        }
    }

    private void store(long address, long value) {
        if (address != UNKNOWN) {
            stored.put(address & -Long.BYTES, address % Long.BYTES == 0 ? value : UNKNOWN);
        }
    }

    private static boolean isWord(Instruction instruction) {
        return MemorySize.getSize(instruction.getMemorySize()) == Long.BYTES;
    }

    private long register(int register) {
        return register == Register.NONE
                ? 0
                : Register.isGPR64(register) ? registers[register - Register.RAX] : UNKNOWN;
    }

    private long address(Instruction instruction) {
        if (instruction.isIPRelativeMemoryOperand()) {
            return instruction.getMemoryDisplacement64();
        }
        long index = register(instruction.getMemoryIndex());
        return index == UNKNOWN || instruction.getSegmentPrefix() != Register.NONE
                ? UNKNOWN
                : sum(
                        register(instruction.getMemoryBase()),
                        index * instruction.getMemoryIndexScale() + instruction.getMemoryDisplacement64());
    }

    private static long sum(long value, long addend) {
        return value == UNKNOWN ? UNKNOWN : value + addend;
    }
}

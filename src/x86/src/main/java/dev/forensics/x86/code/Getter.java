package dev.forensics.x86.code;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.dec.ByteArrayCodeReader;
import com.github.icedland.iced.x86.dec.Decoder;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Works out what a method returns that only hands out a word of its object or a constant, by reading its code. It follows
 * moves of whole words, calls and jumps, and gives up at anything else. Nothing is run, and nothing is written.
 */
public final class Getter {
    private static final int MOST_INSTRUCTIONS = 64;
    private static final int LONGEST_INSTRUCTION = 15;

    /** An address that no process has, for the frames of the method. */
    private static final long STACK = 1L << 62;

    /** It returns fewer bytes where memory ends. */
    public interface Memory {
        byte[] read(long address, int length);
    }

    private final Memory memory;
    private final Map<Integer, Long> registers = new HashMap<>();
    private final Map<Long, Optional<Long>> stack = new HashMap<>();
    private long sp = STACK;

    private Getter(Memory memory) {
        this.memory = memory;
    }

    public static Optional<Long> resultOf(long method, long object, Memory memory) {
        Getter getter = new Getter(memory);
        getter.registers.put(Register.RDI, object);
        Optional<Long> pc = Optional.of(method);
        for (int i = 0; i < MOST_INSTRUCTIONS && pc.isPresent(); i++) {
            Instruction next = new Decoder(
                            64, new ByteArrayCodeReader(memory.read(pc.get(), LONGEST_INSTRUCTION)), pc.get())
                    .decode();
            if (next.getMnemonic() == Mnemonic.RET && getter.sp == STACK) {
                return getter.register(Register.RAX);
            }
            pc = getter.follow(next);
        }
        return Optional.empty();
    }

    /** Returns the next instruction's address. */
    private Optional<Long> follow(Instruction instruction) {
        boolean isKnown = switch (instruction.getMnemonic()) {
            case Mnemonic.ENDBR64, Mnemonic.NOP, Mnemonic.JMP, Mnemonic.RET -> true;
            case Mnemonic.MOV -> store(instruction, operand(instruction, 1));
            case Mnemonic.LEA -> store(instruction, address(instruction));
            case Mnemonic.ADD, Mnemonic.SUB -> {
                int sign = instruction.getMnemonic() == Mnemonic.ADD ? 1 : -1;
                yield store(
                        instruction,
                        operand(instruction, 0)
                                .flatMap(left -> operand(instruction, 1).map(right -> left + sign * right)));
            }
            case Mnemonic.PUSH -> push(operand(instruction, 0));
            case Mnemonic.CALL -> push(Optional.of(instruction.getNextIP()));
            case Mnemonic.POP -> store(instruction, pop());
            case Mnemonic.LEAVE -> set(Register.RSP, register(Register.RBP)) && set(Register.RBP, pop());
            default -> false;
        };
        return switch (isKnown ? instruction.getMnemonic() : Mnemonic.INVALID) {
            case Mnemonic.INVALID -> Optional.empty();
            case Mnemonic.JMP, Mnemonic.CALL -> operand(instruction, 0);
            case Mnemonic.RET -> pop();
            default -> Optional.of(instruction.getNextIP());
        };
    }

    private Optional<Long> operand(Instruction instruction, int index) {
        return switch (instruction.getOpKind(index)) {
            case OpKind.REGISTER -> register(instruction.getOpRegister(index));
            case OpKind.MEMORY -> address(instruction).flatMap(this::load);
            case OpKind.NEAR_BRANCH64 -> Optional.of(instruction.getNearBranch64());
            case OpKind.IMMEDIATE8TO64, OpKind.IMMEDIATE32TO64, OpKind.IMMEDIATE64 ->
                Optional.of(instruction.getImmediate(index));
            case OpKind.IMMEDIATE32 -> Optional.of(Integer.toUnsignedLong(instruction.getImmediate32()));
            default -> Optional.empty();
        };
    }

    private Optional<Long> address(Instruction instruction) {
        if (instruction.getSegmentPrefix() != Register.NONE) {
            return Optional.empty();
        }
        Optional<Long> index = instruction.getMemoryIndex() == Register.NONE
                ? Optional.of(0L)
                : register(instruction.getMemoryIndex()).map(value -> value * instruction.getMemoryIndexScale());
        return instruction.isIPRelativeMemoryOperand()
                ? Optional.of(instruction.ipRelativeMemoryAddress())
                : register(instruction.getMemoryBase())
                        .flatMap(base -> index.map(scaled -> base + scaled + instruction.getMemoryDisplacement64()));
    }

    private Optional<Long> load(long address) {
        return stack.getOrDefault(address, Optional.empty())
                .or(() -> Optional.of(memory.read(address, Long.BYTES))
                        .filter(bytes -> bytes.length == Long.BYTES && !isInFrames(address))
                        .map(bytes -> ByteBuffer.wrap(bytes)
                                .order(ByteOrder.LITTLE_ENDIAN)
                                .getLong()));
    }

    private static boolean isInFrames(long address) {
        return address > STACK / 2;
    }

    /** A constant address can be put into the low half of a register, which clears the rest. */
    private boolean store(Instruction instruction, Optional<Long> value) {
        if (instruction.getOp0Kind() == OpKind.MEMORY) {
            Optional<Long> address = address(instruction).filter(Getter::isInFrames);
            address.ifPresent(slot -> stack.put(slot, value));
            return address.isPresent();
        }
        int register = instruction.getOp0Register();
        boolean isConstant =
                instruction.getMnemonic() == Mnemonic.MOV && instruction.getOp1Kind() == OpKind.IMMEDIATE32;
        return (Register.isGPR64(register) || isConstant) && set(Register.getFullRegister(register), value);
    }

    private Optional<Long> register(int register) {
        return register == Register.RSP ? Optional.of(sp) : Optional.ofNullable(registers.get(register));
    }

    private boolean set(int register, Optional<Long> value) {
        if (register == Register.RSP) {
            sp = value.orElse(0L);
        }
        registers.compute(register, (unused, old) -> value.orElse(null));
        return isInFrames(sp);
    }

    private boolean push(Optional<Long> value) {
        sp -= Long.BYTES;
        stack.put(sp, value);
        return true;
    }

    private Optional<Long> pop() {
        sp += Long.BYTES;
        return load(sp - Long.BYTES);
    }
}

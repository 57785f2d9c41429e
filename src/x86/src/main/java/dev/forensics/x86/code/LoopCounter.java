package dev.forensics.x86.code;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.info.InstructionInfo;
import com.github.icedland.iced.x86.info.InstructionInfoFactory;
import com.github.icedland.iced.x86.info.OpAccess;
import dev.forensics.x86.cpu.Registers;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.StreamSupport;

/**
 * A register or a word of memory to which every round of a loop adds the same, and that nothing else in it changes. Only
 * its low 32 bits count.
 *
 * @param place a comparison of it with the value that is wanted
 */
record LoopCounter(Comparison place, long step) {
    /** {@code wanted} and {@code words} are the state that is searched for. Empty if the instruction is no such step. */
    static Optional<LoopCounter> of(
            Displaced candidate, List<Displaced> body, Registers wanted, Map<Long, Long> words) {
        Instruction instruction = candidate.instruction();
        long step = stepOf(instruction);
        List<Displaced> others =
                body.stream().filter(other -> !other.equals(candidate)).toList();
        if (step == 0) {
            return Optional.empty();
        }
        if (instruction.getOp0Kind() == OpKind.MEMORY) {
            return addressOf(candidate, body, wanted)
                    .filter(address -> MemorySize.getSize(instruction.getMemorySize()) >= Integer.BYTES)
                    .filter(address -> others.stream().noneMatch(LoopCounter::writesMemory))
                    .flatMap(address -> wordAt(address, words))
                    .map(word -> new LoopCounter(word, step));
        }
        int register = instruction.getOp0Register();
        if (Register.getSize(register) < Integer.BYTES || others.stream().anyMatch(writes(register))) {
            return Optional.empty();
        }
        int index = Register.getFullRegister(register) - Register.RAX;
        return Optional.of(new LoopCounter(new Comparison.Register(index, wanted.get(index)), step));
    }

    private static long stepOf(Instruction instruction) {
        boolean hasConstant =
                instruction.getOp1Kind() >= OpKind.IMMEDIATE8 && instruction.getOp1Kind() <= OpKind.IMMEDIATE32TO64;
        return switch (instruction.getMnemonic()) {
            case Mnemonic.INC -> 1;
            case Mnemonic.DEC -> -1;
            case Mnemonic.ADD -> hasConstant ? (int) instruction.getImmediate(1) : 0;
            case Mnemonic.SUB -> hasConstant ? -(long) (int) instruction.getImmediate(1) : 0;
            case Mnemonic.LEA ->
                instruction.getMemoryIndex() == Register.NONE
                                && Register.getFullRegister(instruction.getMemoryBase())
                                        == Register.getFullRegister(instruction.getOp0Register())
                        ? (int) instruction.getMemoryDisplacement64()
                        : 0;
            default -> 0;
        };
    }

    /** While the loop's other registers are not the wanted ones, no round can match, wherever it counts. */
    private static Optional<Long> addressOf(Displaced step, List<Displaced> body, Registers wanted) {
        Instruction instruction = step.instruction();
        if (instruction.getMemorySegment() == Register.FS || instruction.getMemorySegment() == Register.GS) {
            return Optional.empty();
        }
        if (instruction.getMemoryBase() == Register.RIP) {
            return Optional.of(step.anchor());
        }
        int base = instruction.getMemoryBase();
        return instruction.getMemoryIndex() == Register.NONE
                        && Register.isGPR64(base)
                        && body.stream().noneMatch(writes(base))
                ? Optional.of(wanted.get(base - Register.RAX) + instruction.getMemoryDisplacement64())
                : Optional.empty();
    }

    /** The counter may be the upper half of a word. */
    private static Optional<Comparison> wordAt(long address, Map<Long, Long> words) {
        return Optional.ofNullable(address % Integer.BYTES == 0 ? words.get(address & -Long.BYTES) : null)
                .map(word -> new Comparison.Word(address, word >>> (address % Long.BYTES * Byte.SIZE)));
    }

    private static Predicate<Displaced> writes(int register) {
        return other -> StreamSupport.stream(infoOf(other).getUsedRegisters().spliterator(), false)
                .anyMatch(used -> isWrite(used.getAccess())
                        && Register.getFullRegister(used.getRegister()) == Register.getFullRegister(register));
    }

    private static boolean writesMemory(Displaced other) {
        return StreamSupport.stream(infoOf(other).getUsedMemory().spliterator(), false)
                .anyMatch(used -> isWrite(used.getAccess()));
    }

    private static InstructionInfo infoOf(Displaced other) {
        return new InstructionInfoFactory().getInfo(other.instruction());
    }

    private static boolean isWrite(int access) {
        return access >= OpAccess.WRITE && access <= OpAccess.READ_COND_WRITE;
    }
}

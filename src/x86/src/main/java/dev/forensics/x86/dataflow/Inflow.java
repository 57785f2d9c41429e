package dev.forensics.x86.dataflow;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.Register;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Where an instruction takes the bytes from that it puts in one place.
 *
 * @param sources empty for a constant, or for a result of the flags
 * @param isCopy whether the bytes pass unchanged
 */
public record Inflow(List<ValueLocation> sources, boolean isCopy) {
    private static final Pattern MOVES =
            Pattern.compile("V?(MOV(DQ[AU]\\d*|[AU]P[SD]|NT\\w+|Q|D|S[SDBWQ]|LP[SD]|ZX|SXD?)?|LDDQU)|CMOV\\w+");
    private static final Pattern JOINS_HALVES = Pattern.compile("V?(PUNPCKLQDQ|UNPCKLPD|MOVLHPS|MOVHP[SD])");
    private static final Inflow CONSTANT = new Inflow(List.of(), true);
    private static final int HALF = Long.BYTES;

    /** {@code old} is what the place holds before the instruction. */
    public static Inflow into(ValueLocation target, long old, Operation operation) {
        Instruction instruction = operation.instruction;
        String mnemonic = operation.mnemonic();
        int count = instruction.getOpCount();
        int offset = offsetIn(target, operation);
        if (mnemonic.equals("CALL")) {
            return CONSTANT;
        } else if (mnemonic.equals("PUSH")) {
            return copy(operation.operand(0), offset, target);
        } else if (mnemonic.equals("POP") || mnemonic.equals("LEAVE")) {
            return copy(operation.load().map(MemoryAccess::location), offset, target);
        } else if (mnemonic.startsWith("STOS")) {
            return copy(operation.operand(1), offset % MemorySize.getSize(instruction.getMemorySize()), target);
        } else if (mnemonic.equals("XCHG")) {
            return copy(operation.operand(isOperand(0, target, operation) ? 1 : 0), offset, target);
        } else if (mnemonic.equals("CMPXCHG")
                && target instanceof ValueLocation.InMemory
                && target.size() == Register.getSize(instruction.getOp1Register())) {
            boolean stores = old == operation.value(target.size() == Long.BYTES ? Register.RAX : Register.EAX);
            return copy(operation.operand(stores ? 1 : 0), offset, target);
        } else if (count == 2 && MOVES.matcher(mnemonic).matches()) {
            return copy(
                    operation.operand(mnemonic.startsWith("CMOV") && !operation.conditionHolds() ? 0 : 1),
                    offset,
                    target);
        } else if (JOINS_HALVES.matcher(mnemonic).matches()
                && target instanceof ValueLocation.InRegister
                && offset < 2 * HALF) {
            return copy(operation.operand(offset < HALF ? count - 2 : count - 1), offset % HALF, target);
        } else if (mnemonic.endsWith("PINSRQ") && offset < 2 * HALF) {
            boolean isInserted = offset / HALF == (instruction.getImmediate8() & 1);
            return copy(
                    operation.operand(isInserted ? count - 2 : count - 3), isInserted ? offset % HALF : offset, target);
        }
        List<ValueLocation> inputs = operation.inputs().stream()
                .map(input -> input.part(0, Long.BYTES))
                .toList();
        return inputs.isEmpty() && instruction.getRflagsRead() == 0 ? CONSTANT : new Inflow(inputs, false);
    }

    private static boolean isOperand(int index, ValueLocation target, Operation operation) {
        ValueLocation operand = operation.operand(index).orElse(null);
        return target instanceof ValueLocation.InRegister wanted
                ? operand instanceof ValueLocation.InRegister found && found.register() == wanted.register()
                : operand instanceof ValueLocation.InMemory;
    }

    /** How far the target lies inside what the instruction writes. */
    private static int offsetIn(ValueLocation target, Operation operation) {
        if (target instanceof ValueLocation.InMemory memory) {
            return (int) (memory.address()
                    - operation
                            .store()
                            .map(MemoryAccess::location)
                            .orElse(memory)
                            .address());
        }
        int written = isOperand(0, target, operation)
                ? ValueLocation.InRegister.of(operation.instruction.getOp0Register())
                        .offset()
                : 0;
        return Math.max(0, ((ValueLocation.InRegister) target).offset() - written);
    }

    private static Inflow copy(Optional<ValueLocation> source, int offset, ValueLocation target) {
        // Bytes beyond the source are its extension, or were kept.
        return source.map(place -> offset < place.size()
                        ? new Inflow(List.of(place.part(offset, target.size())), true)
                        : new Inflow(List.of(), false))
                .orElse(CONSTANT);
    }
}

package dev.forensics.x86.dataflow;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** What an instruction puts in its destination, or the address that it uses: a constant, plus multiples of operands. */
record Formula(List<Term> terms, long constant, int size) {
    sealed interface Operand {
        int size();

        record General(ValueLocation.InRegister place) implements Operand {
            @Override
            public int size() {
                return place.size();
            }
        }

        record Memory(Formula address, int size) implements Operand {}

        record ThreadPointer() implements Operand {
            @Override
            public int size() {
                return Long.BYTES;
            }
        }
    }

    record Term(Operand operand, long factor, boolean isSigned) {
        long contribution(long value) {
            int unused = Long.SIZE - Byte.SIZE * operand.size();
            return factor * (isSigned ? value << unused >> unused : value << unused >>> unused);
        }
    }

    /** Empty if the instruction does something else. A conditional move has two. */
    static List<Formula> of(Instruction instruction) {
        for (int index = 0; index < instruction.getOpCount(); index++) {
            int kind = instruction.getOpKind(index);
            if (kind == OpKind.REGISTER ? !Register.isGPR(instruction.getOpRegister(index)) : isUnusual(kind)) {
                return List.of();
            }
        }
        if (instruction.getMnemonic() == Mnemonic.CDQE) {
            return List.of(register(Register.EAX).signed().sized(Long.BYTES));
        } else if (instruction.getOpCount() == 0) {
            return List.of();
        }
        Formula first = operand(instruction, 0);
        Formula last = operand(instruction, instruction.getOpCount() - 1);
        boolean isByConstant = last.terms.isEmpty();
        boolean isWithItself = instruction.getOpCount() == 2 && first.equals(last);
        Stream<Formula> results = switch (instruction.getMnemonic()) {
            case Mnemonic.MOV, Mnemonic.MOVZX -> Stream.of(last);
            case Mnemonic.MOVSX, Mnemonic.MOVSXD -> Stream.of(last.signed());
            case Mnemonic.LEA -> Stream.of(address(instruction));
            case Mnemonic.ADD -> Stream.of(isWithItself ? first.times(2) : first.plus(last));
            case Mnemonic.SUB -> Stream.of(isWithItself ? number(0) : first.plus(last.times(-1)));
            case Mnemonic.INC -> Stream.of(first.plus(number(1)));
            case Mnemonic.DEC -> Stream.of(first.plus(number(-1)));
            case Mnemonic.XOR -> isWithItself ? Stream.of(number(0)) : Stream.empty();
            case Mnemonic.SHL -> isByConstant ? Stream.of(first.times(1L << last.constant)) : Stream.empty();
            case Mnemonic.IMUL ->
                isByConstant ? Stream.of(operand(instruction, 1).times(last.constant)) : Stream.empty();
            default ->
                instruction.getMnemonic() >= Mnemonic.CMOVA && instruction.getMnemonic() <= Mnemonic.CMOVS
                        ? Stream.of(first, last)
                        : Stream.empty();
        };
        return results.map(result -> result.sized(first.size)).toList();
    }

    private static boolean isUnusual(int kind) {
        return kind != OpKind.MEMORY && (kind < OpKind.IMMEDIATE8 || kind > OpKind.IMMEDIATE32TO64);
    }

    /** It must be a general register, memory or a number. */
    static Formula operand(Instruction instruction, int index) {
        return switch (instruction.getOpKind(index)) {
            case OpKind.REGISTER -> register(instruction.getOpRegister(index));
            case OpKind.MEMORY ->
                single(new Operand.Memory(address(instruction), MemorySize.getSize(instruction.getMemorySize())));
            default -> number(instruction.getImmediate(index));
        };
    }

    /** Of the instruction's memory operand. */
    static Formula address(Instruction instruction) {
        Formula sum = number(instruction.getMemoryDisplacement64());
        if (Register.isGPR(instruction.getMemoryBase())) {
            sum = sum.plus(register(instruction.getMemoryBase()));
        }
        if (Register.isGPR(instruction.getMemoryIndex())) {
            sum = sum.plus(register(instruction.getMemoryIndex()).times(instruction.getMemoryIndexScale()));
        }
        return instruction.getSegmentPrefix() == Register.FS && instruction.getMnemonic() != Mnemonic.LEA
                ? sum.plus(single(new Operand.ThreadPointer()))
                : sum;
    }

    static Formula single(Operand operand) {
        return new Formula(List.of(new Term(operand, 1, false)), 0, operand.size());
    }

    static Formula number(long value) {
        return new Formula(List.of(), value, Long.BYTES);
    }

    private static Formula register(int register) {
        return single(new Operand.General(ValueLocation.InRegister.of(register)));
    }

    /** An operand that both have becomes one term, as in the multiplication that {@code lea (%rax,%rax,2)} is. */
    private Formula plus(Formula other) {
        List<Term> sum = new ArrayList<>(terms);
        for (Term added : other.terms) {
            long factor = sum.stream()
                    .filter(term -> term.operand.equals(added.operand))
                    .mapToLong(Term::factor)
                    .sum();
            sum.removeIf(term -> term.operand.equals(added.operand));
            sum.add(new Term(added.operand, added.factor + factor, added.isSigned));
        }
        return new Formula(sum, constant + other.constant, size);
    }

    private Formula times(long factor) {
        return new Formula(
                terms.stream()
                        .map(term -> new Term(term.operand, term.factor * factor, term.isSigned))
                        .toList(),
                constant * factor,
                size);
    }

    private Formula signed() {
        return new Formula(
                terms.stream()
                        .map(term -> new Term(term.operand, term.factor, true))
                        .toList(),
                constant,
                size);
    }

    Formula sized(int bytes) {
        return new Formula(terms, constant, bytes);
    }

    long cut(long value) {
        return cut(value, size);
    }

    static long cut(long value, int bytes) {
        return bytes >= Long.BYTES ? value : value & ((1L << (Byte.SIZE * bytes)) - 1);
    }

    /** As an address: whether it counts from the stack pointer or from what may be the frame pointer. */
    boolean usesFrame() {
        return terms.stream()
                .anyMatch(term -> term.operand instanceof Operand.General general
                        && (general.place.register() == Register.RSP || general.place.register() == Register.RBP));
    }
}

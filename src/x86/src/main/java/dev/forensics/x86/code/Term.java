package dev.forensics.x86.code;

import dev.forensics.x86.cpu.MarkedRegisters;
import dev.forensics.x86.cpu.Registers;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** A 64-bit value that a {@link Script} works out when it runs. */
public sealed interface Term {
    /** Comparisons give 0 or 1. Division and the first two orders are signed. */
    enum Operator {
        ADD,
        SUBTRACT,
        MULTIPLY,
        DIVIDE,
        REMAINDER,
        DIVIDE_UNSIGNED,
        REMAINDER_UNSIGNED,
        AND,
        OR,
        XOR,
        SHIFT_LEFT,
        SHIFT_RIGHT,
        SHIFT_RIGHT_SIGNED,
        EQUAL,
        UNEQUAL,
        LESS,
        BELOW
    }

    record Constant(long value) implements Term {}

    /** One of the program's general registers, by its place in {@link Registers}. */
    record General(int register) implements Term {}

    /** One half of the low 128 bits of one of the program's first sixteen vector registers. */
    record Vector(int register, boolean isUpper) implements Term {}

    /** A word in the frame of the routine that is being written. */
    record Variable(int offset) implements Term {}

    /** One, two, four or eight bytes, extended with zeros. */
    record Load(Term address, int bytes) implements Term {}

    record Binary(Operator operator, Term left, Term right) implements Term {}

    /** Only one of the two is worked out. */
    record Choice(Term condition, Term ifTrue, Term ifFalse) implements Term {}

    record Call(long routine, List<Term> arguments) implements Term {}

    static Term of(long value) {
        return new Constant(value);
    }

    /** By the name that gdb has for it, such as rdi or xmm0. */
    static Optional<Term> register(String name) {
        if (name.matches("xmm(\\d|1[0-5])")) {
            return Optional.of(new Vector(Integer.parseInt(name.substring("xmm".length())), false));
        }
        return IntStream.range(0, Registers.GENERAL_COUNT)
                .filter(register -> Registers.name(register).equals(name))
                .<Term>mapToObj(General::new)
                .findFirst();
    }

    /** By the number that gdb's agent expressions have for it. */
    static Optional<Term> gdbRegister(int number) {
        List<String> first = List.of("rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", "rsp");
        return register(number < first.size() ? first.get(number) : "r" + number);
    }

    /** The register and the offset that give this address among {@link MarkedRegisters}. */
    static Optional<Term> ofMarkedRegister(long address) {
        long register = MarkedRegisters.nearestTo(address);
        return register < 0 || register >= Registers.GENERAL_COUNT
                ? Optional.empty()
                : Optional.of(new General((int) register).plus(address - MarkedRegisters.valueOf((int) register)));
    }

    /** An integer argument at a function's entry, counted from zero, by the System V ABI or by Go's. */
    static Optional<Term> argument(int index, boolean isGo) {
        List<String> names = List.of((isGo ? "rax rbx rcx rdi rsi r8 r9 r10 r11" : "rdi rsi rdx rcx r8 r9").split(" "));
        return index >= 0 && index < names.size() ? register(names.get(index)) : Optional.empty();
    }

    default Term apply(Operator operator, Term other) {
        return new Binary(operator, this, other);
    }

    default Term apply(Operator operator, long other) {
        return apply(operator, of(other));
    }

    default Term plus(long distance) {
        return distance == 0 ? this : apply(Operator.ADD, distance);
    }

    default Term plus(Term other) {
        return apply(Operator.ADD, other);
    }

    default Term minus(Term other) {
        return apply(Operator.SUBTRACT, other);
    }

    default Term times(long factor) {
        return apply(Operator.MULTIPLY, factor);
    }

    default Term masked(long mask) {
        return apply(Operator.AND, mask);
    }

    default Term is(long value) {
        return apply(Operator.EQUAL, value);
    }

    default Term is(Term other) {
        return apply(Operator.EQUAL, other);
    }

    default Term isNot(Term other) {
        return apply(Operator.UNEQUAL, other);
    }

    default Term isBelow(Term other) {
        return apply(Operator.BELOW, other);
    }

    /** The other is worked out only if this is not zero. */
    default Term and(Term other) {
        return new Choice(this, other, of(0));
    }

    default Term or(Term other) {
        return new Choice(this, of(1), other);
    }

    /** As unsigned numbers. */
    default Term atMost(long limit) {
        return new Choice(isBelow(of(limit)), this, of(limit));
    }

    /** The word at an offset from this address. */
    default Term word(long offset) {
        return load(offset, Long.BYTES);
    }

    default Term load(long offset, int bytes) {
        return new Load(plus(offset), bytes);
    }

    /** So many bits from the lowest that is wanted, extended to 64. */
    default Term bits(int lowest, int count, boolean isSigned) {
        return count >= Long.SIZE
                ? this
                : apply(Operator.SHIFT_LEFT, Long.SIZE - lowest - count)
                        .apply(isSigned ? Operator.SHIFT_RIGHT_SIGNED : Operator.SHIFT_RIGHT, Long.SIZE - count);
    }
}

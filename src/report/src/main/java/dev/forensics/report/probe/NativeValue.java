package dev.forensics.report.probe;

import dev.forensics.report.probe.ValueStorage.Computed;
import dev.forensics.report.probe.ValueStorage.InMemory;
import dev.forensics.report.unwind.DebugType;
import dev.forensics.report.unwind.DebugType.Field;
import dev.forensics.report.unwind.DebugType.Kind;
import dev.forensics.x86.code.Term;
import java.util.Optional;
import java.util.function.Function;

/** A value of machine code at a probe. */
record NativeValue(DebugType type, ValueStorage storage) {
    private static final int DEEPEST = 8;

    /** A string, a slice or a vector of a standard library. {@code data} is a pointer. */
    record Sequence(NativeValue data, NativeValue length) {}

    static NativeValue of(DebugType type, Term bits) {
        return new NativeValue(type, new Computed(bits));
    }

    /** Continues with the value's bits, unless they are missing. */
    ValueStorage withBits(Function<Term, ValueStorage> use) {
        if (type.size() > Long.BYTES || Long.bitCount(type.size()) != 1) {
            return new ValueStorage.Missing("a " + type.name());
        }
        ValueStorage word = storage.word((int) type.size(), type.isSigned());
        return word instanceof Computed computed ? use.apply(computed.bits()) : word;
    }

    NativeValue pointee() {
        return new NativeValue(type.target().get(), withBits(InMemory::new));
    }

    NativeValue withoutReference() {
        return type.kind() == Kind.REFERENCE ? pointee() : this;
    }

    NativeValue field(Field field) {
        DebugType inner = field.type().get();
        long size = Math.max(1, inner.size());
        if (field.bits() == 0) {
            return new NativeValue(inner, storage.slice(field.position() / Byte.SIZE, size));
        }
        // In a packed struct, a bit field need not lie within one aligned unit of its type.
        int lowest = (int) (field.position() % Byte.SIZE);
        int bytes = Integer.highestOneBit(2 * ((lowest + field.bits() + Byte.SIZE - 1) / Byte.SIZE) - 1);
        ValueStorage word = bytes > Long.BYTES
                ? ValueStorage.Missing.OPTIMISED_OUT
                : storage.slice(field.position() / Byte.SIZE, bytes).word(bytes, false);
        return new NativeValue(
                inner,
                word instanceof Computed computed
                        ? new Computed(computed.bits().bits(lowest, field.bits(), inner.isSigned()))
                        : word);
    }

    /** Also one of a base class or of an anonymous member. */
    Optional<NativeValue> member(String name) {
        return member(name, DEEPEST);
    }

    private Optional<NativeValue> member(String name, int depth) {
        if (type.kind() != Kind.STRUCT || depth == 0) {
            return Optional.empty();
        }
        return type.fields().stream()
                .filter(field -> field.name().equals(name))
                .findFirst()
                .map(this::field)
                .or(() -> type.fields().stream()
                        .filter(field -> field.name().isEmpty())
                        .flatMap(field -> field(field).member(name, depth - 1).stream())
                        .findFirst());
    }

    /** Go's strings and slices, C++'s strings, views and vectors, and Rust's slices, strings and vectors. */
    Optional<Sequence> sequence() {
        if (type.name().matches("(struct )?alloc::string::String")) {
            return member("vec").flatMap(NativeValue::sequence);
        } else if (type.name().matches("(struct )?alloc::vec::Vec<.*")) {
            // Newer versions keep a pointer to bytes, whatever the elements are.
            DebugType element = type.target().get();
            return pair(
                    member("buf")
                            .filter(any -> !element.equals(DebugType.VOID))
                            .flatMap(buffer -> buffer.firstPointer(DEEPEST))
                            .map(pointer -> new NativeValue(element.pointer(), pointer.storage)),
                    "len");
        }
        return pair(member("str").filter(any -> type.name().matches("(struct )?string")), "len")
                .or(() -> pair(member("array").filter(any -> member("cap").isPresent()), "len"))
                .or(() -> pair(member("data_ptr"), "length"))
                .or(() -> pair(member("_M_str"), "_M_len"))
                .or(() -> pair(member("_M_dataplus").flatMap(plus -> plus.member("_M_p")), "_M_string_length"))
                .or(() -> member("_M_impl").flatMap(NativeValue::vector));
    }

    private Optional<Sequence> pair(Optional<NativeValue> data, String length) {
        return data.filter(pointer -> pointer.type.kind() == Kind.POINTER)
                .flatMap(pointer -> member(length).map(count -> new Sequence(pointer, count)));
    }

    private Optional<Sequence> vector() {
        return member("_M_start")
                .filter(start -> start.type.kind() == Kind.POINTER)
                .flatMap(start -> member("_M_finish").map(finish -> new Sequence(start, finish.elementsAfter(start))));
    }

    /** For two pointers. */
    NativeValue elementsAfter(NativeValue start) {
        return new NativeValue(
                DebugType.LONG,
                withBits(end -> start.withBits(first -> new Computed(end.minus(first)
                        .apply(
                                Term.Operator.DIVIDE,
                                Math.max(1, type.target().get().size()))))));
    }

    private Optional<NativeValue> firstPointer(int depth) {
        return type.kind() == Kind.POINTER || depth == 0
                ? Optional.of(this)
                : type.fields().stream()
                        .filter(field -> type.kind() == Kind.STRUCT)
                        .flatMap(field -> field(field).firstPointer(depth - 1).stream())
                        .findFirst();
    }
}

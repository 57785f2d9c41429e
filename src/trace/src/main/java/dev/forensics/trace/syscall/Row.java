package dev.forensics.trace.syscall;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * The language in which the table is written.
 *
 * <pre>{@code
 * mayBlock(READ, "read(fd, out buffer, size count)").result("buffer", "count")
 * }</pre>
 *
 * A row starts with its {@link Handling}, its number and its {@link CallSignature}, and goes on with its outputs, which
 * name arguments. The first argument of type fd is the row's descriptor unless the row names another.
 *
 * <p>A subcommand is written the same way, with its code in place of the number. Its signature lists only the arguments
 * after the selecting one; a bare name takes all the arguments of its parent. It inherits nothing else.
 */
final class Row {
    private static final String NONE = "";

    private record NamedOutput(Shape shape, String pointer, String count, int size, int extra, Set<OutputFlag> flags) {}

    private final int code;
    private final String signature;
    private final Handling handling;
    private final List<NamedOutput> outputs = new ArrayList<>();
    private final Set<RowFlag> flags = EnumSet.noneOf(RowFlag.class);
    private Handling observedHandling;
    private int error;
    private String descriptor = NONE;
    private String mask = NONE;
    private String selector = NONE;
    private int selectorMask;
    private List<Row> variants = List.of();
    private boolean partial;
    private boolean isAsynchronousIo;
    private String note = NONE;

    private Row(Handling handling, int code, String signature) {
        this.handling = handling;
        this.observedHandling = handling;
        this.code = code;
        this.signature = signature;
    }

    static Row plain(int code, String signature) {
        return new Row(Handling.PLAIN, code, signature);
    }

    static Row mayBlock(int code, String signature) {
        return new Row(Handling.MAY_BLOCK, code, signature);
    }

    static Row blocks(int code, String signature) {
        return new Row(Handling.BLOCKS, code, signature);
    }

    static Row special(int code, String signature) {
        return new Row(Handling.SPECIAL, code, signature);
    }

    static Row fallback(int code, String signature) {
        return new Row(Handling.FALLBACK, code, signature);
    }

    static Row refused(int code, String signature, int error) {
        Row row = new Row(Handling.REFUSED, code, signature);
        row.error = error;
        return row;
    }

    Row fixed(String pointer, Layout layout) {
        return output(Shape.FIXED, pointer, NONE, layout.size(), 0);
    }

    Row result(String pointer, String capacity) {
        return output(Shape.RESULT, pointer, capacity, 1, 0);
    }

    Row result(String pointer, String capacity, Layout element) {
        return output(Shape.RESULT, pointer, capacity, element.size(), 0);
    }

    Row resultAfter(Layout header, String pointer, String capacity) {
        return output(Shape.RESULT, pointer, capacity, 1, header.size());
    }

    Row array(String pointer, String count, Layout element) {
        return output(Shape.ARRAY, pointer, count, element.size(), 0);
    }

    Row lengthPointer(String pointer, String length) {
        return writes(Shape.LENGTH_POINTER, pointer, length);
    }

    Row writes(Shape shape, String pointer) {
        return writes(shape, pointer, NONE);
    }

    Row writes(Shape shape, String pointer, String count) {
        return output(shape, pointer, count, 0, 0);
    }

    Row sends(Shape shape, String pointer) {
        return writes(shape, pointer);
    }

    Row sends(Shape shape, String pointer, String count) {
        return writes(shape, pointer, count);
    }

    /** Applies to the output before it. */
    Row evenOnFailure() {
        outputs.get(outputs.size() - 1).flags().add(OutputFlag.ON_FAILURE);
        return this;
    }

    /** What is left of a timeout. It may be written whatever the result, and a call can succeed if it is read-only. */
    Row timeLeft(String pointer, Layout layout) {
        return fixed(pointer, layout).evenOnFailure().ifWritable();
    }

    /** The output before it covers memory that the kernel may leave alone, and that may therefore be read-only. */
    Row ifWritable() {
        outputs.get(outputs.size() - 1).flags().add(OutputFlag.IF_WRITABLE);
        return this;
    }

    Row changesFile(String argument) {
        descriptor = argument;
        return flag(RowFlag.CHANGES_FILE);
    }

    Row closes(String argument) {
        descriptor = argument;
        return flag(RowFlag.CLOSES_DESCRIPTOR);
    }

    Row masksSignals(String argument) {
        mask = argument;
        return flag(RowFlag.HAS_MASK);
    }

    Row masksSignalsIndirectly(String argument) {
        mask = argument;
        return flag(RowFlag.HAS_INDIRECT_MASK);
    }

    Row flag(RowFlag flag) {
        flags.add(flag);
        return this;
    }

    Row asynchronousIo() {
        isAsynchronousIo = true;
        return this;
    }

    /** The handling in a process that is only ever observed, where only exactness needed the usual one. */
    Row whenObserved(Handling real) {
        observedHandling = real;
        return this;
    }

    /** This row then describes only the subcommands that are not listed. */
    Row variants(String argument, List<Row> rows) {
        return variants(argument, ~0, rows);
    }

    Row variants(String argument, int bits, List<Row> rows) {
        selector = argument;
        selectorMask = bits;
        variants = rows;
        return this;
    }

    Row note(String text) {
        note = text;
        return this;
    }

    Row partial(String limit) {
        partial = true;
        return note(limit);
    }

    Syscall build() {
        return build(code, 0, CallSignature.arguments(signature));
    }

    private Syscall build(int number, int selectorValue, List<Argument> arguments) {
        Set<RowFlag> allFlags = EnumSet.copyOf(flags);
        int descriptorIndex = descriptor.isEmpty() ? firstDescriptor(arguments) : indexOf(descriptor, arguments);
        if (descriptorIndex >= 0) {
            allFlags.add(RowFlag.HAS_DESCRIPTOR);
        }
        return new Syscall(
                number,
                CallSignature.name(signature),
                List.copyOf(arguments),
                buildOutputs(arguments),
                handling,
                isAsynchronousIo,
                observedHandling,
                support(),
                error,
                Collections.unmodifiableSet(allFlags),
                Math.max(descriptorIndex, 0),
                indexOf(mask, arguments),
                variants.isEmpty()
                        ? SubcommandSelector.NONE
                        : new SubcommandSelector(indexOf(selector, arguments), selectorMask),
                selectorValue,
                buildVariants(number, arguments),
                note);
    }

    private List<Output> buildOutputs(List<Argument> arguments) {
        List<Output> built = new ArrayList<>();
        for (NamedOutput output : outputs) {
            int pointer = indexOf(output.pointer(), arguments);
            int count = indexOf(output.count(), arguments);
            built.add(new Output(
                    output.shape(), pointer, count, output.size(), output.extra(), Set.copyOf(output.flags())));
        }
        return List.copyOf(built);
    }

    private List<Syscall> buildVariants(int number, List<Argument> arguments) {
        List<Syscall> built = new ArrayList<>();
        for (Row variant : variants) {
            List<Argument> own = arguments;
            if (CallSignature.hasArgumentList(variant.signature)) {
                own = new ArrayList<>(arguments.subList(0, indexOf(selector, arguments) + 1));
                own.addAll(CallSignature.arguments(variant.signature));
            }
            built.add(variant.build(number, variant.code, own));
        }
        return List.copyOf(built);
    }

    private Support support() {
        if (handling == Handling.FALLBACK) {
            return variants.isEmpty() ? Support.FALLBACK : Support.PARTIAL;
        }
        if (handling == Handling.REFUSED) {
            return variants.isEmpty() ? Support.REFUSED : Support.PARTIAL;
        }
        for (Row variant : variants) {
            if (variant.support() != Support.MODELLED) {
                return Support.PARTIAL;
            }
        }
        return partial ? Support.PARTIAL : Support.MODELLED;
    }

    private Row output(Shape shape, String pointer, String count, int size, int extra) {
        outputs.add(new NamedOutput(shape, pointer, count, size, extra, EnumSet.noneOf(OutputFlag.class)));
        return this;
    }

    private int indexOf(String name, List<Argument> arguments) {
        if (name.isEmpty()) {
            return 0;
        }
        for (int i = 0; i < arguments.size(); i++) {
            if (arguments.get(i).name().equals(name)) {
                return i;
            }
        }
        throw new IllegalArgumentException(signature + " has no argument named " + name);
    }

    private static int firstDescriptor(List<Argument> arguments) {
        for (int i = 0; i < arguments.size(); i++) {
            if (arguments.get(i).type() == ArgumentType.FD) {
                return i;
            }
        }
        return -1;
    }
}

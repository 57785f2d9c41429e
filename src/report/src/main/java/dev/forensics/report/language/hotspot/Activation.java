package dev.forensics.report.language.hotspot;

import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.unwind.StackFrame;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One call of a Java method: an interpreted frame, or one of the methods that make up a compiled frame.
 *
 * @param bci the index of its present bytecode
 * @param slots absent where its variables cannot be read
 */
record Activation(
        JavaMethod method,
        int bci,
        boolean isCompiled,
        @Nullable Slots slots) implements StackEntry {
    static final int UNKNOWN_BCI = -1;

    /** Where a frame keeps its variables. */
    interface Slots {
        /** A primitive's bits or a reference's address. Empty if the compiler did not keep it. */
        OptionalLong read(int slot);
    }

    StackFrame describe(RuntimeReader.Detail detail) {
        StackFrame frame = StackFrame.of(Jvm.LANGUAGE, method.qualifiedName(), method.file(), method.line(bci));
        if (detail == RuntimeReader.Detail.PLACES || slots == null) {
            return frame;
        }
        return frame.withLocals(variables().stream()
                .map(variable -> {
                    OptionalLong bits = read(variable);
                    return new StackFrame.Local(
                            variable.name(),
                            bits.isEmpty()
                                    ? "<optimized out>"
                                    : JavaValues.of(method.jvm, variable.descriptor(), bits.getAsLong()));
                })
                .toList());
    }

    private List<JavaMethod.Variable> variables() {
        List<JavaMethod.Variable> named = method.namedVariables(bci);
        return named.isEmpty() ? new SlotTypes(method).variables(bci) : named;
    }

    private OptionalLong read(JavaMethod.Variable variable) {
        return slots == null
                ? OptionalLong.empty()
                : slots.read(variable.slot() + (JavaMethod.isWide(variable.descriptor()) ? 1 : 0));
    }

    /** The objects of a class among its variables, in the order of their slots. */
    Stream<JavaObject> objects(String internalName) {
        return variables().stream()
                .filter(variable -> variable.descriptor().startsWith("L"))
                .flatMap(variable -> method.jvm.objectAt(read(variable).orElse(0)).stream())
                .filter(object -> object.isA(internalName));
    }

    int opcode() {
        return method.code().at(bci);
    }

    boolean isIn(JavaMethod other) {
        return method.address == other.address;
    }

    boolean isAt(Activation other) {
        return isIn(other.method) && bci == other.bci;
    }

    /** Whether it only connects a lambda or a method handle, so that a stack trace leaves it out. */
    boolean isGlue() {
        String holder = method.holder().internalName();
        return method.holder().isHidden() || (holder.startsWith("java/lang/invoke/") && holder.endsWith("$Holder"));
    }

    Activation withSlots(@Nullable Slots others) {
        return new Activation(method, bci, isCompiled, others);
    }
}

package dev.forensics.report.language.hotspot;

import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.LongUnaryOperator;

/** A frame of the template interpreter, whose slots lie around its frame pointer. */
record InterpretedFrame(Jvm jvm, long fp, LongUnaryOperator memory) {
    private static final int CALLERS_FP = 0;
    private static final int RETURN_ADDRESS = 1;
    private static final int CALLERS_SP = -1;
    private static final int METHOD = -3;
    private static final int LOCALS = -7;
    private static final int BYTECODE_POINTER = -8;

    private static final int MOST_CODELETS = 1024;

    /** The interpreter's code for one bytecode, or for one other job. */
    record Codelet(long address, String description, boolean isBytecode) {}

    static boolean isInterpreter(Jvm jvm, long pc) {
        long queue = jvm.global("AbstractInterpreter::_code");
        long offset = pc - jvm.pointer(queue, "StubQueue::_stub_buffer");
        return offset >= 0 && offset < jvm.integer(queue, "StubQueue::_buffer_limit");
    }

    static Codelet codeletAt(Jvm jvm, long pc) {
        long codelet = jvm.pointer(jvm.global("AbstractInterpreter::_code"), "StubQueue::_stub_buffer");
        for (int count = 0; count < MOST_CODELETS; count++) {
            long next = codelet + jvm.integer(codelet, "InterpreterCodelet::_size");
            if (next > pc) {
                break;
            }
            codelet = next;
        }
        return new Codelet(
                codelet,
                jvm.view.readText(jvm.pointer(codelet, "InterpreterCodelet::_description"), 100),
                jvm.integer(codelet, "InterpreterCodelet::_bytecode") >= 0);
    }

    private long slot(int index) {
        return memory.applyAsLong(fp + (long) Jvm.WORD * index);
    }

    Optional<JavaMethod> method() {
        return jvm.methodAt(slot(METHOD));
    }

    /** As of its last call. While it runs, a register has the present one. */
    long savedBytecodePointer() {
        return slot(BYTECODE_POINTER);
    }

    /** The address of the first variable. The others lie below it. */
    long locals() {
        return jvm.is21() ? fp + Jvm.WORD * slot(LOCALS) : slot(LOCALS);
    }

    /** Empty if the pointer is not in the frame's method. */
    Optional<Activation> at(long bytecodePointer) {
        long locals = locals();
        Activation.Slots slots = index -> OptionalLong.of(jvm.view.readLong(locals - (long) Jvm.WORD * index));
        return method().flatMap(method -> {
            long bci = method.isNative() ? 0 : bytecodePointer - method.codeStart();
            return method.isNative() || (bci >= 0 && bci < method.codeSize())
                    ? Optional.of(new Activation(method, (int) bci, false, slots))
                    : Optional.empty();
        });
    }

    FrameLink caller() {
        return new FrameLink(slot(RETURN_ADDRESS), slot(CALLERS_SP), slot(CALLERS_FP));
    }
}

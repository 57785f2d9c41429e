package dev.forensics.report.language.python;

import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.unwind.ProgramText;
import dev.forensics.report.unwind.StackFrame;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** One of the interpreter's frames. It may lie on a thread's data stack, in a generator or in a frame object. */
record PythonFrame(PythonHeap heap, long address) {
    private static final int OWNED_BY_THREAD = 0;
    private static final int OWNED_BY_GENERATOR = 1;
    private static final int OWNED_BY_C_STACK = 3;
    private static final int AT_STACK_TOP = 64;
    private static final int OBJECT_AT_FRAME = 24;
    private static final Set<String> DEFINITIONS = Set.of("module", "function", "builtin_function_or_method");

    /** Of what Python code knows as a frame. */
    static PythonFrame ofObject(PythonHeap heap, long frameObject) {
        return new PythonFrame(heap, heap.word(frameObject + OBJECT_AT_FRAME));
    }

    PythonCode code() {
        return new PythonCode(heap, heap.field(address, PythonLayout.Field.FRAME_CODE));
    }

    PythonFrame previous() {
        return new PythonFrame(heap, heap.field(address, PythonLayout.Field.FRAME_PREVIOUS));
    }

    long globals() {
        return heap.field(address, PythonLayout.Field.FRAME_GLOBALS);
    }

    private int owner() {
        return (byte) heap.field(address, PythonLayout.Field.FRAME_OWNER);
    }

    boolean isOnDataStack() {
        return owner() == OWNED_BY_THREAD;
    }

    /** From 3.12 on, each call of the loop has one, which runs no code of the program. */
    boolean isOnNativeStack() {
        return owner() == OWNED_BY_C_STACK;
    }

    /** Whether it is the outermost of one call of the loop. */
    boolean isEntry() {
        return heap.layout().has(PythonLayout.Field.FRAME_IS_ENTRY)
                ? (byte) heap.field(address, PythonLayout.Field.FRAME_IS_ENTRY) != 0
                : isOnNativeStack();
    }

    long instruction() {
        return code().instructionAt(heap.field(address, PythonLayout.Field.FRAME_INSTRUCTION));
    }

    boolean isValid() {
        return code().isValid() && instruction() >= -1 && instruction() < code().instructions();
    }

    /** Python's own stacks leave out a frame that is still being set up. */
    boolean hasStarted() {
        return owner() == OWNED_BY_GENERATOR || instruction() >= code().firstTraceable();
    }

    boolean runs(String function, String fileEnding) {
        return code().name().equals(Optional.of(function))
                && code().file().filter(file -> file.endsWith(fileEnding)).isPresent();
    }

    private long slot(long index) {
        return address + heap.layout().of(PythonLayout.Field.FRAME_SLOTS) + Long.BYTES * index;
    }

    /** The lowest so many places of its stack of operands, whether or not they are in use. */
    LongStream operands(int count) {
        return heap.words(slot(code().variableCount()), count);
    }

    /** Only a frame that does not run knows its top. */
    long topOperand() {
        return heap.word(slot(heap.view().readInt(address + AT_STACK_TOP) - 1L));
    }

    /** Those that are bound. A module or a class has its data, without what it has imported or defined. */
    Stream<PythonHeap.Attribute> variables() {
        if (!code().isFunction()) {
            return heap.named(heap.items(heap.field(address, PythonLayout.Field.FRAME_LOCALS)))
                    .filter(variable -> !variable.name().startsWith("__")
                            && !heap.is(variable.value(), PythonHeap.Kind.TYPE)
                            && !DEFINITIONS.contains(heap.plainName(heap.typeOf(variable.value()))));
        }
        List<String> names = code().variables();
        return IntStream.range(0, names.size())
                .mapToObj(index -> {
                    long value = heap.word(slot(index));
                    boolean isCell = code().isInCell(index) && heap.hasType(value, "cell");
                    return new PythonHeap.Attribute(
                            names.get(index), isCell ? heap.word(value + PythonHeap.HEADER_BYTES) : value);
                })
                .filter(variable -> variable.value() != 0);
    }

    /** Zero if it is not bound. */
    long variable(String name) {
        return variables()
                .filter(variable -> variable.name().equals(name))
                .mapToLong(PythonHeap.Attribute::value)
                .findFirst()
                .orElse(0);
    }

    StackFrame describe(RuntimeReader.Detail detail) {
        return describeAt(instruction(), detail);
    }

    /** A traceback knows where a frame was, which may have gone on since. */
    StackFrame describeAt(long instruction, RuntimeReader.Detail detail) {
        PythonCode code = code();
        if (!code.isValid()) {
            return StackFrame.unreadable(PythonRuntime.LANGUAGE, "the frame has no code");
        }
        StackFrame frame = StackFrame.of(
                PythonRuntime.LANGUAGE, code.name().orElseThrow(), code.file().orElseThrow(), code.lineOf(instruction));
        return detail == RuntimeReader.Detail.PLACES
                ? frame
                : frame.withLocals(variables()
                        .limit(StackFrame.MOST_LOCALS)
                        .map(variable -> new StackFrame.Local(
                                variable.name(), PythonRepr.of(heap, variable.value(), ProgramText.LONGEST_VALUE)))
                        .toList());
    }
}

package dev.forensics.report.language.v8;

import java.util.Optional;

/** A function's {@code BytecodeArray}. */
record Bytecode(V8Heap heap, long array) {
    /** The offset of a function's entry, before its first bytecode. */
    static final int ENTRY = -1;

    /** The first bytecodes are prefixes that widen the next one's operands: twice and four times, and the same to debug. */
    private static final int PREFIXES = 4;

    private static final int OPERAND_SCALES = 3;

    static Optional<Bytecode> of(V8Heap heap, long data) {
        long array = heap.is(data, "InterpreterData") ? heap.field(data, V8Heap.WORD) : data;
        return heap.is(array, "BytecodeArray") ? Optional.of(new Bytecode(heap, array)) : Optional.empty();
    }

    /** The interpreter counts from the tagged address. */
    long offsetOf(long distance) {
        return distance - (heap.layout.get("BytecodeArray.data") - 1);
    }

    boolean contains(long offset) {
        return offset >= ENTRY && offset < heap.length(array);
    }

    private int byteAt(int offset) {
        return heap.number(array, heap.layout.get("BytecodeArray.data") + offset, 1);
    }

    /** Whether the bytecode at an offset is this one, or a prefix of it. */
    boolean isAt(int offset, int opcode) {
        return offset >= 0 && (byteAt(offset) == opcode || (byteAt(offset) < PREFIXES && byteAt(offset + 1) == opcode));
    }

    /** The offset of the bytecode after this one, by V8's table of sizes for each scale. */
    int next(int offset, byte[] sizes) {
        if (offset == ENTRY) {
            return 0;
        }
        int first = byteAt(offset);
        int index = first < PREFIXES ? (1 + first % 2) * (sizes.length / OPERAND_SCALES) + byteAt(offset + 1) : first;
        return offset + (first < PREFIXES ? 1 : 0) + (index < sizes.length ? Math.max(1, sizes[index]) : 1);
    }

    /** Whether a bytecode begins at an offset, and the one before it is this. */
    boolean follows(int offset, int opcode, byte[] sizes) {
        int before = 0;
        while (contains(before) && next(before, sizes) < offset) {
            before = next(before, sizes);
        }
        return next(before, sizes) == offset && isAt(before, opcode);
    }

    int positionAt(int offset) {
        return SourcePosition.find(heap.bytes(heap.field(array, "BytecodeArray.source_positions")), offset, true)
                .map(SourcePosition::offset)
                .orElse(JsFunction.NO_POSITION);
    }
}

package dev.forensics.report.language.v8;

import static dev.forensics.report.language.v8.V8Heap.WORD;
import static dev.forensics.report.language.v8.V8Heap.small;

import dev.forensics.report.language.v8.JsFrame.Value;
import dev.forensics.trace.checkpoint.Mapping;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Machine code that V8 has generated on its heap.
 *
 * @param code the {@code Code} object
 * @param start of its instructions
 */
record CompiledCode(V8Heap heap, long code, long start) {
    private static final int ALIGNMENT = 32;
    private static final int LARGEST = 8 << 20;
    private static final int MOST_SAFEPOINTS = 1 << 18;
    private static final int DEEPEST_INLINING = 256;

    // The kinds after the baseline compiler's.
    private static final int MAGLEV = 1;
    private static final int TURBOFAN = 2;

    // An entry of the deoptimisation data: a bytecode offset, the index of its translation, and a pc.
    private static final int ENTRY_WORDS = 3;
    private static final int ENTRY_TRANSLATION = 1;

    /** An inlined call: its position, and the literal of the function that it calls. */
    private static final int INLINING_BYTES = 16;

    /** Goes back to the header that stands before the instructions. */
    static Optional<CompiledCode> around(V8Heap heap, long instruction) {
        long lowest = Math.max(
                instruction - LARGEST,
                heap.view.mappingAt(instruction).map(Mapping::start).orElse(instruction));
        int header = heap.layout.get("InstructionStream.header");
        for (long start = instruction & -ALIGNMENT; start - header >= lowest; start -= ALIGNMENT) {
            long object = start - header + 1;
            long code = heap.is(object, "InstructionStream") ? heap.field(object, WORD) : object;
            if (heap.is(code, "Code")) {
                CompiledCode found = new CompiledCode(heap, code, start);
                return instruction < start + found.size() ? Optional.of(found) : Optional.empty();
            }
        }
        return Optional.empty();
    }

    private int size() {
        return heap.number(code, heap.layout.get("Code.instruction_size"), Integer.BYTES);
    }

    private int tier() {
        return (heap.number(code, heap.layout.get("Code.flags"), Integer.BYTES) & heap.layout.get("CodeKindFieldMask"))
                - heap.layout.get("CodeKindBaseline");
    }

    boolean isBaseline() {
        return tier() == 0;
    }

    boolean isOptimised() {
        return tier() == MAGLEV || tier() == TURBOFAN;
    }

    private long data() {
        return heap.field(code, "Code.deoptimization_data");
    }

    private long data(String part) {
        return heap.element(data(), heap.layout.get("DeoptimizationData" + part + "Index"));
    }

    private byte[] positions() {
        return heap.bytes(heap.field(code, "Code.positions"));
    }

    /** The function that optimised code was compiled for. */
    Optional<JsFunction> function() {
        return isOptimised() ? JsFunction.ofShared(heap, data("SharedFunctionInfo")) : Optional.empty();
    }

    boolean belongsTo(JsFunction function) {
        return isBaseline()
                ? Bytecode.of(heap, data()).equals(function.bytecode())
                : function().equals(Optional.of(function));
    }

    /** For baseline code, whose table has the length of the prologue and then of each bytecode's instructions. */
    OptionalInt bytecodeOffset(long instruction, byte[] bytecodeSizes) {
        Bytecode bytecode = Bytecode.of(heap, data()).orElse(null);
        SevenBitNumbers lengths = new SevenBitNumbers(positions(), 0);
        long end = start;
        for (int offset = Bytecode.ENTRY;
                bytecode != null && bytecode.contains(offset) && lengths.hasNext();
                offset = bytecode.next(offset, bytecodeSizes)) {
            end += lengths.nextUnsigned();
            if (instruction < end) {
                return OptionalInt.of(offset);
            }
        }
        return OptionalInt.empty();
    }

    /** The calls that optimised code is in at any instruction, innermost first and without values. Empty if unknown. */
    List<JsFrame> framesAt(long instruction) {
        ByteBuffer inlinings =
                ByteBuffer.wrap(heap.bytes(data("InliningPositions"))).order(ByteOrder.LITTLE_ENDIAN);
        List<JsFrame> frames = new ArrayList<>();
        SourcePosition position = SourcePosition.find(positions(), (int) (instruction - start), false)
                .orElse(null);
        while (position != null && frames.size() < DEEPEST_INLINING) {
            int at = position.inlining() * INLINING_BYTES;
            if (at + INLINING_BYTES > inlinings.limit()) {
                break;
            }
            int literal = at < 0 ? -1 : inlinings.getInt(at + Long.BYTES);
            Optional<JsFunction> function = literal < 0 ? function() : JsFunction.ofShared(heap, literal(literal));
            if (function.isEmpty()) {
                break;
            }
            frames.add(JsFrame.at(function.get(), position.offset()));
            if (at < 0) {
                return frames;
            }
            position = SourcePosition.of(inlinings.getLong(at));
        }
        return List.of();
    }

    boolean hasInlinedCalls() {
        return heap.length(data("InliningPositions")) > 0;
    }

    private long literal(int index) {
        return heap.element(data("LiteralArray"), index);
    }

    /** The same with values, for a frame that waits in a call. Empty if V8 cannot deoptimise there. */
    List<JsFrame> framesAtCall(long returnAddress, long framePointer) {
        int entry = deoptimisationEntry((int) (returnAddress - start));
        if (entry < 0) {
            return List.of();
        }
        int first = heap.layout.get("DeoptimizationDataFirstEntryIndex");
        int index = small(heap.element(data(), first + entry * ENTRY_WORDS + ENTRY_TRANSLATION));
        List<JsFrame> frames = new ArrayList<>();
        for (Translation.Frame frame :
                new Translation(heap.bytes(heap.element(data(), 0)), heap.layout).framesAt(index)) {
            JsFunction function =
                    JsFunction.ofShared(heap, literal(frame.literal())).orElse(null);
            if (function == null) {
                return List.of();
            }
            frames.add(
                    frame.step().kind() == Translation.Kind.FUNCTION
                            ? frame(function, frame, framePointer)
                            : JsFrame.at(function, JsFunction.NO_POSITION));
        }
        return frames;
    }

    private JsFrame frame(JsFunction function, Translation.Frame frame, long framePointer) {
        int position = function.positionAt(frame.step().operand());
        int contextAt = 2 + function.parameterCount();
        if (frame.values().size() <= contextAt) {
            return JsFrame.at(function, position);
        }
        List<Value> values = frame.values().subList(0, contextAt + 1).stream()
                .map(step -> value(step, framePointer))
                .toList();
        long context = values.get(contextAt).tagged();
        return new JsFrame(
                function,
                position,
                values.subList(2, contextAt),
                values.get(1).tagged(),
                heap.isContext(context) ? context : heap.field(values.get(0).tagged(), "JSFunction.context"));
    }

    private Value value(Translation.Step step, long framePointer) {
        // Slots count down from the return address.
        long slot = framePointer + WORD - (long) step.operand() * WORD;
        Value value = switch (step.kind()) {
            case LITERAL -> Value.of(literal(step.operand()));
            case TAGGED -> Value.of(heap.view.readLong(slot));
            case INT -> Value.of(V8Heap.ofSmall(heap.view.readInt(slot)));
            case UINT -> new Value(0, Integer.toUnsignedString(heap.view.readInt(slot)));
            case BOOL -> new Value(0, Boolean.toString(heap.view.readInt(slot) != 0));
            case DOUBLE -> new Value(0, JsValues.number(Double.longBitsToDouble(heap.view.readLong(slot))));
            default -> Value.UNKNOWN;
        };
        return heap.isReadable(value.tagged()) && !JsValues.isAbsent(heap, value.tagged()) ? value : Value.UNKNOWN;
    }

    /**
     * Looks in the table of safepoints, which follows the instructions. A row has a return address, the entry plus one, and
     * plus one the address that takes the place of the first once the code is invalid.
     */
    private int deoptimisationEntry(int returnOffset) {
        long table = start + size();
        long counts = table + heap.layout.get("SafepointTable.length");
        int rows = Math.min(heap.view.readInt(counts), MOST_SAFEPOINTS);
        int widths = heap.view.readInt(counts + Integer.BYTES);
        int registerBytes = widths >> 1 & 7;
        int pcBytes = widths >> 4 & 7;
        int entryBytes = widths >> 7 & 7;
        if ((widths & 1) == 0 || pcBytes == 0 || entryBytes == 0) {
            return -1;
        }
        boolean isMaglev = tier() == MAGLEV;
        long row = table + heap.layout.get(isMaglev ? "MaglevSafepointTable.header" : "SafepointTable.header");
        for (int count = 0; count < rows; count++) {
            if (heap.view.readUnsigned(row, pcBytes) == returnOffset
                    || heap.view.readUnsigned(row + pcBytes + entryBytes, pcBytes) - 1 == returnOffset) {
                return (int) heap.view.readUnsigned(row + pcBytes, entryBytes) - 1;
            }
            row += 2L * pcBytes + entryBytes + registerBytes + (isMaglev ? 1 : 0);
        }
        return -1;
    }
}

package dev.forensics.report.language.go;

import dev.forensics.report.unwind.StackFrame;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * What the table says about one function's machine code.
 *
 * <pre>
 * | entry:4 | name:4 | 8 | value tables: frame size:4 | file:4 | line:4 | count of further ones:4 | unit:4 | ...
 * ... | kind:1 | flags:1 | 1 | count of data:1 | further value tables:4 each | data:4 each |
 * </pre>
 *
 * A value table is a list of pairs: by how much the value changes, and for how many bytes of code it then holds.
 */
final class GoFunction {
    private static final int FRAME_SIZES = 16;
    private static final int FILES = 20;
    private static final int LINES = 24;
    private static final int TABLE_COUNT = 28;
    private static final int UNIT = 32;

    private static final int POINTER_MAP_INDEX = 1;
    private static final int INLINED_CALL_INDEX = 2;

    static final int ARGUMENT_POINTERS = 0;
    static final int LOCAL_POINTERS = 1;
    static final int DEFERS = 4;
    private static final int INLINED_CALLS = 3;
    private static final int WRAPPED = 7;

    private static final int TOP_FRAME = 1;
    private static final int WRITES_STACK_POINTER = 2;
    private static final int LONGEST_TABLE = 1 << 18;
    private static final int DEEPEST_INLINING = 64;

    /** A function of the source. A wrapper is one that the compiler made up. */
    record Call(StackFrame frame, String name, boolean isWrapper) {}

    final long entry;
    final String name;

    private final GoTable table;
    private final long record;
    private final long recordEnd;
    private final Map<Long, List<Call>> calls = new HashMap<>();
    private final Map<Long, Integer> frameSizes = new HashMap<>();

    GoFunction(GoTable table, long record, long entry) {
        this.table = table;
        this.record = record;
        this.entry = entry;
        recordEnd = record + table.version.functionBytes();
        name = nameAt(table.s32(record + 4));
    }

    private String nameAt(int offset) {
        return readable(table.string(table.names + offset));
    }

    /** Go's own stacks leave out the shapes of type arguments. */
    static String readable(String name) {
        int open = name.indexOf('[');
        int close = name.lastIndexOf(']');
        return open < 0 || close < open ? name : name.substring(0, open) + "[...]" + name.substring(close + 1);
    }

    /** Go's linker also lists the C functions that it links. */
    boolean isGo() {
        return table.s32(record + FRAME_SIZES) != 0;
    }

    boolean isWrapper() {
        return table.isWrapper(table.u8(recordEnd - 4));
    }

    boolean isOutermost() {
        return (table.u8(recordEnd - 3) & TOP_FRAME) != 0;
    }

    boolean switchesStacks() {
        return (table.u8(recordEnd - 3) & WRITES_STACK_POINTER) != 0;
    }

    /** The bytes between the stack pointer and the return address, or -1. */
    int frameSize(long instruction) {
        return frameSizes.computeIfAbsent(instruction, wanted -> valueAt(record + FRAME_SIZES, wanted));
    }

    /** The first instruction after the check of the stack, which runs again if the stack has to grow. */
    long afterStackCheck() {
        GoTable.Numbers numbers = table.new Numbers(table.values + table.s32(record + FRAME_SIZES));
        numbers.next();
        return entry + numbers.next();
    }

    /** The innermost inlined call comes first, and this function last. */
    List<Call> callsAt(long instruction) {
        return calls.computeIfAbsent(instruction, this::readCalls);
    }

    private List<Call> readCalls(long instruction) {
        GoVersion.InlinedCall layout = table.version.inlined();
        List<Call> found = new ArrayList<>();
        OptionalLong tree = data(INLINED_CALLS);
        long at = instruction;
        for (int index; tree.isPresent() && (index = furtherValueAt(INLINED_CALL_INDEX, at)) >= 0; ) {
            long call = tree.getAsLong() + (long) index * layout.bytes();
            found.add(call(
                    nameAt(table.s32(call + layout.nameAt())), at, table.isWrapper(table.u8(call + layout.kindAt()))));
            at = entry + table.s32(call + layout.callAt());
            tree = found.size() < DEEPEST_INLINING ? tree : OptionalLong.empty();
        }
        found.add(call(name, at, isWrapper()));
        return found;
    }

    private Call call(String function, long instruction, boolean isWrapper) {
        int file = valueAt(record + FILES, instruction);
        int path = file < 0 ? -1 : table.s32(table.units + 4L * (table.s32(record + UNIT) + file));
        return new Call(
                StackFrame.of(
                        GoRuntime.LANGUAGE,
                        function,
                        path < 0 ? null : table.string(table.files + path),
                        valueAt(record + LINES, instruction)),
                function,
                isWrapper);
    }

    /** For each word of the arguments or of the locals, whether it holds a pointer that is still needed after a call. */
    boolean[] livePointers(int kind, long instruction) {
        OptionalLong maps = data(kind);
        int index = Math.max(0, furtherValueAt(POINTER_MAP_INDEX, instruction));
        int words = maps.isEmpty() || index >= table.s32(maps.getAsLong()) ? 0 : table.s32(maps.getAsLong() + 4);
        boolean[] isLive = new boolean[words < 0 || words > LONGEST_TABLE ? 0 : words];
        for (int word = 0; word < isLive.length; word++) {
            long bits = maps.getAsLong() + 8 + (long) index * ((words + 7) / 8);
            isLive[word] = (table.u8(bits + word / 8) >> word % 8 & 1) != 0;
        }
        return isLive;
    }

    /** For the wrapper of a {@code go} or {@code defer} statement, what the statement calls. */
    Optional<GoFunction> wrapped() {
        OptionalLong data = data(WRAPPED);
        return data.isEmpty() ? Optional.empty() : table.functionAt(table.text + table.s32(data.getAsLong()));
    }

    OptionalLong data(int kind) {
        int offset = kind < table.u8(recordEnd - 1)
                ? table.s32(recordEnd + 4L * (table.s32(record + TABLE_COUNT) + kind))
                : -1;
        return offset == -1 ? OptionalLong.empty() : OptionalLong.of(table.functionData + offset);
    }

    int furtherValueAt(int kind, long instruction) {
        return kind < table.s32(record + TABLE_COUNT) ? valueAt(recordEnd + 4L * kind, instruction) : -1;
    }

    /** Of each run of instructions that has this line, in whatever file. */
    List<Long> startsOfLine(int line) {
        List<Long> starts = new ArrayList<>();
        findRun(record + LINES, (value, start, end) -> value == line && !starts.add(start));
        return starts;
    }

    private int valueAt(long field, long instruction) {
        return findRun(field, (value, start, end) -> instruction < end);
    }

    private interface RunTest {
        boolean holds(int value, long start, long end);
    }

    /** The value of the first run of instructions that passes, or -1. */
    private int findRun(long field, RunTest test) {
        int offset = table.s32(field);
        GoTable.Numbers numbers = table.new Numbers(table.values + offset);
        int value = -1;
        long end = entry;
        for (int i = 0; offset != 0 && i < LONGEST_TABLE; i++) {
            int change = numbers.next();
            if (change == 0 && i > 0) {
                break;
            }
            value += (change >>> 1) ^ -(change & 1);
            long start = end;
            end += numbers.next();
            if (test.holds(value, start, end)) {
                return value;
            }
        }
        return -1;
    }
}

package dev.forensics.report.language.python;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** A code object. Instructions are counted in units of two bytes. */
record PythonCode(PythonHeap heap, long address) {
    private static final int AT_EXCEPTION_TABLE = 40;
    private static final int AT_FLAGS = 48;
    private static final int AT_ARGUMENTS_OF_11 = 56;
    private static final int AT_ARGUMENTS = 52;
    private static final int AT_SLOT_NAMES = 96;
    private static final int AT_SLOT_KINDS = 104;
    static final int AT_FILE = 112;
    static final int AT_NAME = 120;
    static final int AT_LINE_TABLE = 136;
    private static final int HAS_FAST_LOCALS = 0x1;
    private static final int TAKES_REST = 0x4 | 0x8;
    private static final int IS_COROUTINE = 0x80;
    private static final int IS_IN_CELL = 0x40 | 0x80;
    private static final int LONGEST_TABLE = 1 << 22;
    private static final int MOST_SLOTS = 1 << 12;

    // The kinds of entry in a line table. Those below the first stay on their line.
    private static final int FIRST_NEAR_LINE = 10;
    private static final int NO_COLUMNS = 13;
    private static final int NO_LINE = 15;

    boolean isValid() {
        return heap.isSame(heap.typeOf(address), "PyCode_Type") && name().isPresent() && file().isPresent();
    }

    Optional<String> name() {
        return heap.name(heap.word(address + AT_NAME));
    }

    Optional<String> file() {
        return heap.name(heap.word(address + AT_FILE));
    }

    private int number(PythonLayout.Field field) {
        return (int) heap.field(address, field);
    }

    boolean isFunction() {
        return (heap.word(address + AT_FLAGS) & HAS_FAST_LOCALS) != 0;
    }

    boolean isCoroutine() {
        return (heap.word(address + AT_FLAGS) & IS_COROUTINE) != 0;
    }

    /** Those before it only set the frame up. */
    int firstTraceable() {
        return number(PythonLayout.Field.CODE_FIRST_TRACEABLE);
    }

    long instructionAt(long pointer) {
        return (pointer - address - heap.layout().of(PythonLayout.Field.CODE_INSTRUCTIONS)) >> 1;
    }

    long instructions() {
        return heap.length(address);
    }

    /** The arguments come first. */
    List<String> variables() {
        return heap.elements(heap.word(address + AT_SLOT_NAMES))
                .limit(MOST_SLOTS)
                .mapToObj(name -> heap.name(name).orElse("?"))
                .toList();
    }

    /** The count of positional ones is followed by those of positional-only and of keyword-only ones. */
    long argumentCount() {
        long counts = address + (heap.layout().isAtLeast(12) ? AT_ARGUMENTS : AT_ARGUMENTS_OF_11);
        return heap.view().readUnsigned(counts, Integer.BYTES)
                + heap.view().readUnsigned(counts + 2 * Integer.BYTES, Integer.BYTES)
                + Long.bitCount(heap.word(address + AT_FLAGS) & TAKES_REST);
    }

    long variableCount() {
        return heap.length(heap.word(address + AT_SLOT_NAMES));
    }

    boolean isInCell(int variable) {
        byte[] kinds = heap.bytes(heap.word(address + AT_SLOT_KINDS), MOST_SLOTS);
        return variable < kinds.length && (kinds[variable] & IS_IN_CELL) != 0;
    }

    int stackSize() {
        return Math.min(number(PythonLayout.Field.CODE_STACK_SIZE), MOST_SLOTS);
    }

    /**
     * Each instruction's, or zero. An entry's first byte has the top bit set, then four bits for its kind and three for how many
     * instructions it covers.
     */
    int[] lines() {
        byte[] table = heap.bytes(heap.word(address + AT_LINE_TABLE), LONGEST_TABLE);
        int[] lines = new int[(int) Math.max(0, Math.min(instructions(), LONGEST_TABLE))];
        int line = number(PythonLayout.Field.CODE_FIRST_LINE);
        for (int at = 0, covered = 0; at < table.length && covered < lines.length; at++) {
            if (table[at] < 0) {
                int kind = (table[at] >> 3) & 0xf;
                if (kind >= FIRST_NEAR_LINE && kind != NO_LINE) {
                    line += kind < NO_COLUMNS ? kind - FIRST_NEAR_LINE : signedNumber(table, at + 1);
                }
                int end = Math.min(lines.length, covered + (table[at] & 7) + 1);
                Arrays.fill(lines, covered, end, kind == NO_LINE ? 0 : line);
                covered = end;
            }
        }
        return lines;
    }

    int lineOf(long instruction) {
        if (instruction < 0) {
            return number(PythonLayout.Field.CODE_FIRST_LINE);
        }
        int[] lines = lines();
        return instruction < lines.length ? lines[(int) instruction] : 0;
    }

    /** Six bits a byte, the lowest first, and the very lowest is the sign. */
    private static int signedNumber(byte[] table, int start) {
        int value = 0;
        for (int at = start; at < table.length; at++) {
            value |= (table[at] & 0x3f) << (6 * (at - start));
            if ((table[at] & 0x40) == 0) {
                break;
            }
        }
        return (value & 1) != 0 ? -(value >>> 1) : value >>> 1;
    }

    /**
     * How many values a handler of this instruction would keep on the stack, which are therefore in use. An entry has its
     * start, its length, its handler and twice that depth, in six bits a byte with the highest first.
     */
    int guardedDepthAt(long instruction) {
        int[] entry = new int[4];
        int filled = 0;
        for (byte part : heap.bytes(heap.word(address + AT_EXCEPTION_TABLE), LONGEST_TABLE)) {
            entry[filled] = entry[filled] << 6 | (part & 0x3f);
            filled += (part & 0x40) == 0 ? 1 : 0;
            if (filled == entry.length) {
                if (instruction >= entry[0] && instruction - entry[0] < entry[1]) {
                    return Math.min(entry[3] >> 1, stackSize());
                }
                Arrays.fill(entry, 0);
                filled = 0;
            }
        }
        return 0;
    }
}

package dev.forensics.report.language.python;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongUnaryOperator;

/** Where one version of CPython keeps what differs between versions. The other offsets are constants where they are used. */
final class PythonLayout {
    static final int OLDEST = 11;
    static final int NEWEST = 13;

    private static final int NONE = -1;

    /**
     * The offsets in 3.11, 3.12 and 3.13, and then the place in {@code _Py_DebugOffsets} at which 3.13 states its own.
     * They are what {@code offsetof} gives with each version's internal headers.
     */
    enum Field {
        FIRST_INTERPRETER(40, 40, NONE, 40),
        NEXT_INTERPRETER(0, 0, NONE, 64),
        FIRST_THREAD(16, 72, NONE, 72),
        GIL_IN_RUNTIME(360, NONE, NONE, NONE),
        GIL_OF_INTERPRETER(NONE, 384, NONE, 112),

        THREAD_ID(152, 136, NONE, 192),
        THREAD_LOOP(56, 56, NONE, NONE),
        THREAD_FRAME(NONE, NONE, NONE, 184),
        THREAD_EXCEPTION(104, 96, 112, NONE),
        THREAD_HANDLED(120, 104, 120, NONE),
        THREAD_STACK_TOP(304, 240, 240, NONE),
        LOOP_FRAME(8, 0, NONE, NONE),
        LOOP_PREVIOUS(16, 8, NONE, NONE),

        FRAME_CODE(32, 0, NONE, 240),
        FRAME_PREVIOUS(48, 8, NONE, 232),
        FRAME_GLOBALS(8, 24, 24, NONE),
        FRAME_LOCALS(24, 40, 40, NONE),
        FRAME_INSTRUCTION(56, 56, NONE, 248),
        FRAME_IS_ENTRY(68, NONE, NONE, NONE),
        FRAME_OWNER(69, 70, NONE, 264),
        FRAME_SLOTS(72, 72, NONE, 256),

        CODE_STACK_SIZE(68, 64, 64, NONE),
        CODE_FIRST_LINE(72, 68, NONE, 312),
        CODE_FIRST_TRACEABLE(168, 176, 184, NONE),
        CODE_INSTRUCTIONS(184, 192, NONE, 344),

        COROUTINE_STATE(75, 67, 67, NONE),
        COROUTINE_FRAME(80, 72, 72, NONE),
        TYPE_QUALIFIED_NAME(864, 872, 872, NONE),
        TYPE_SHARED_KEYS(872, 880, 880, NONE),
        // Two opcodes.
        RERAISE(119, 119, 102, NONE),
        JUMP_BACKWARD_NO_INTERRUPT(134, 134, 78, NONE),

        ASCII_TEXT(48, 40, 40, NONE),
        COMPACT_TEXT(72, 56, 56, NONE),
        SPLIT_VALUES(0, 0, 8, NONE);

        @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
        private final List<Integer> offsets;

        private final int exportedAt;

        Field(int in11, int in12, int in13, int exportedAt) {
            this.offsets = List.of(in11, in12, in13);
            this.exportedAt = exportedAt;
        }
    }

    private final int minor;
    private final Map<Field, Long> offsets = new EnumMap<>(Field.class);

    /** {@code exported} reads a word of {@code _Py_DebugOffsets}. */
    PythonLayout(int minor, LongUnaryOperator exported) {
        this.minor = minor;
        for (Field field : Field.values()) {
            offsets.put(
                    field,
                    exportsOffsets(minor) && field.exportedAt != NONE
                            ? exported.applyAsLong(field.exportedAt)
                            : field.offsets.get(minor - OLDEST));
        }
    }

    static boolean exportsOffsets(int minor) {
        return minor >= 13;
    }

    boolean isAtLeast(int version) {
        return minor >= version;
    }

    boolean has(Field field) {
        return of(field) != NONE;
    }

    long of(Field field) {
        return Objects.requireNonNull(offsets.get(field));
    }
}

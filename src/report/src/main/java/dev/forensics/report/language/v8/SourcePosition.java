package dev.forensics.report.language.v8;

import java.util.Optional;

/**
 * A place in a script.
 *
 * @param inlining which inlined call it is in, or negative in the compiled function itself
 */
record SourcePosition(int offset, int inlining) {
    private static final int OFFSET_BITS = 30;
    private static final int INLINING_BITS = 16;

    /** Each part is stored plus one, after a bit that marks a position in V8's own source. */
    static SourcePosition of(long bits) {
        return new SourcePosition(
                (bits & 1) != 0 ? JsFunction.NO_POSITION : (int) ((bits >>> 1) & ((1 << OFFSET_BITS) - 1)) - 1,
                (int) ((bits >>> (OFFSET_BITS + 1)) & ((1 << INLINING_BITS) - 1)) - 1);
    }

    /**
     * Looks up an offset of bytecode or machine code.
     *
     * @param isLastSure false for machine code, whose last entry also covers all the slow paths that follow the body
     */
    static Optional<SourcePosition> find(byte[] table, int codeOffset, boolean isLastSure) {
        SevenBitNumbers entries = new SevenBitNumbers(table, 0);
        SourcePosition found = null;
        long code = -1;
        long bits = 0;
        while (entries.hasNext()) {
            // Its sign tells a statement from an expression.
            long step = entries.nextZigzag();
            code += step < 0 ? -step - 1 : step;
            if (code > codeOffset) {
                return Optional.ofNullable(found);
            }
            bits += entries.nextZigzag();
            found = of(bits);
        }
        return isLastSure ? Optional.ofNullable(found) : Optional.empty();
    }
}

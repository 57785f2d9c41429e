package dev.forensics.report.language.hotspot;

import java.util.function.LongUnaryOperator;

/** A frame as its callee's return will leave it. */
record FrameLink(long pc, long sp, long fp) {
    /** The caller of a frame that ends with the saved frame pointer and the return address. */
    static FrameLink below(long frameEnd, LongUnaryOperator memory) {
        return new FrameLink(
                memory.applyAsLong(frameEnd - Jvm.WORD), frameEnd, memory.applyAsLong(frameEnd - 2L * Jvm.WORD));
    }
}

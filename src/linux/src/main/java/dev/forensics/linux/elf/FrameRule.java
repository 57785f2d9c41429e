package dev.forensics.linux.elf;

import java.util.Map;

/**
 * How to find the caller's frame from one instruction. The frame's base is the stack pointer before the call, so the
 * return address lies just below it. Registers have their DWARF numbers.
 *
 * @param saved for each of the caller's registers that is in memory, its offset from the base
 * @param isOutermost whether there is no caller
 */
public record FrameRule(int baseRegister, long baseOffset, Map<Integer, Long> saved, boolean isOutermost) {
    public static final int RBP = 6;
    public static final int RSP = 7;
    public static final int REGISTERS = 16;

    /** For code that keeps a frame pointer, as Go's does. */
    public static final FrameRule FRAME_POINTER = new FrameRule(RBP, 16, Map.of(RBP, -16L), false);

    /** At a function's first instruction. */
    public static final FrameRule ENTRY = new FrameRule(RSP, 8, Map.of(), false);
}

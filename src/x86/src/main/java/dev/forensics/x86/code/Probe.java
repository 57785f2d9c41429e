package dev.forensics.x86.code;

import java.util.Map;
import java.util.OptionalLong;

/**
 * Code that runs in place of one instruction, and traps when the thread's state matches.
 *
 * @param regionAddress page aligned
 * @param codeBytes whole pages, to be mapped r-x
 * @param dataBytes whole pages, to be mapped rw- directly after the code
 * @param code to be written at {@code regionAddress}
 * @param patch makes the instruction jump to the code. One shorter than five bytes relies on the bytes after it, which
 *     must not change while the probe is in place
 * @param trapPc rip after the int3 that signals a match, with all registers and flags as they were at the instruction
 * @param continuePc where to resume in order to run the instruction and go on, without matching again. It is also rip
 *     at a fault of the instruction itself
 * @param origins for each other instruction that it has copied, the address of the original. Those must not change either
 */
@SuppressWarnings("ArrayRecordComponent")
public record Probe(
        long regionAddress,
        int codeBytes,
        int dataBytes,
        byte[] code,
        Patch patch,
        long trapPc,
        long continuePc,
        Map<Long, Long> origins) {

    /** The start of the data page, which holds the counter of a {@link Comparison.HitCount}. */
    public long dataAddress() {
        return regionAddress + codeBytes;
    }

    public boolean contains(long pc) {
        return pc >= regionAddress && pc < dataAddress();
    }

    /** The address in the program that one in the probe stands for. */
    public long originOf(long pc) {
        return origins.getOrDefault(pc, patch.position());
    }

    /** The place in the program whose stack a thread has there. Empty where the instruction may have changed it. */
    public OptionalLong placeOfStackAt(long pc) {
        return pc <= continuePc || origins.containsKey(pc) ? OptionalLong.of(originOf(pc)) : OptionalLong.empty();
    }
}

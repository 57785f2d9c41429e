package dev.forensics.record.code;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.x86.Patch;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * One area of trampolines inside a process. It describes itself, so that forked children and a restarted recorder need
 * no other record of it.
 *
 * <pre>
 * 0   bytes of code (4), journal entries (4), unused (8)
 * 16  code, growing upwards ...          ... journal, growing down from the end
 * entry: address (8), length (2), original bytes (15), replacement (15)
 * </pre>
 */
final class TrampolineArea {
    private static final int HEADER_BYTES = 16;
    private static final int ENTRY_BYTES = 40;
    private static final int LONGEST_PATCH = 15;
    private static final int MOST_PATCHES_AT_ONCE = 8;

    private final ProcessMemory memory;
    private final long start;
    private final int codeBytes;
    private final int entries;

    TrampolineArea(ProcessMemory memory, long start) {
        this.memory = memory;
        this.start = start;
        ByteBuffer header = memory.readBuffer(start, HEADER_BYTES);
        this.codeBytes = header.getInt() & (Abi.TRAMPOLINE_AREA_BYTES - 1);
        this.entries = Integer.remainderUnsigned(header.getInt(), Abi.TRAMPOLINE_AREA_BYTES / ENTRY_BYTES);
    }

    long nextCodeAddress() {
        return start + HEADER_BYTES + codeBytes;
    }

    private long entryAddress(int entry) {
        return start + Abi.TRAMPOLINE_AREA_BYTES - (entry + 1L) * ENTRY_BYTES;
    }

    boolean canServe(long site, int bytes) {
        return Math.abs(start - site) < FreeGaps.REACH
                && nextCodeAddress() + bytes <= entryAddress(entries + MOST_PATCHES_AT_ONCE);
    }

    /** The code and the journal are in place before anything jumps there. */
    void install(byte[] code, List<Patch> patches, CodeWriter writer) {
        writer.write(nextCodeAddress(), code);
        int count = entries;
        for (Patch patch : patches) {
            ByteBuffer entry = ProcessMemory.littleEndian(ENTRY_BYTES);
            entry.putLong(patch.position()).putShort((short) patch.original().length);
            entry.put(10, patch.original()).put(10 + LONGEST_PATCH, patch.replacement());
            writer.write(entryAddress(count++), entry.array());
        }
        int used = codeBytes + ((code.length + 15) & -16);
        writer.write(
                start,
                ProcessMemory.littleEndian(Long.BYTES)
                        .putInt(used)
                        .putInt(count)
                        .array());
        patches.forEach(patch -> writer.write(patch.position(), patch.replacement()));
    }

    void clearJournal(CodeWriter writer) {
        writer.write(start + Integer.BYTES, new byte[Integer.BYTES]);
    }

    /** Newest first. */
    List<Patch> journal() {
        List<Patch> patches = new ArrayList<>();
        for (int index = entries - 1; index >= 0; index--) {
            ByteBuffer entry = memory.readBuffer(entryAddress(index), ENTRY_BYTES);
            byte[] original = new byte[entry.getShort(8) & LONGEST_PATCH];
            byte[] replacement = new byte[original.length];
            entry.get(10, original).get(10 + LONGEST_PATCH, replacement);
            patches.add(new Patch(entry.getLong(0), original, replacement));
        }
        return patches;
    }
}

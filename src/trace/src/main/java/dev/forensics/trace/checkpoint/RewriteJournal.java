package dev.forensics.trace.checkpoint;

import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.x86.code.Patch;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * The list of rewrites in an area of trampolines. The area is checkpointed like any memory, so this is a stored format.
 *
 * <pre>
 * 0   bytes of code (4), journal entries (4), unused (8)
 * 16  code, growing upwards ...          ... journal, growing down from the end
 * entry: address (8), length (2), original bytes (15), replacement (15)
 * </pre>
 */
public record RewriteJournal(ProcessMemory memory, long area, int areaBytes) {
    public static final int COUNT_AT = 4;
    public static final int LONGEST_PATCH = 15;

    private static final int ENTRY_BYTES = 40;
    private static final int LENGTH_AT = 8;
    private static final int ORIGINAL_AT = 10;
    private static final int REPLACEMENT_AT = ORIGINAL_AT + LONGEST_PATCH;

    /** The program may have overwritten it. */
    public int count() {
        return Integer.remainderUnsigned(memory.readInt(area + COUNT_AT), areaBytes / ENTRY_BYTES);
    }

    public long addressOf(int entry) {
        return area + areaBytes - (entry + 1L) * ENTRY_BYTES;
    }

    public static byte[] encode(Patch patch) {
        return ProcessMemory.littleEndian(ENTRY_BYTES)
                .putLong(patch.position())
                .putShort((short) patch.original().length)
                .put(ORIGINAL_AT, patch.original())
                .put(REPLACEMENT_AT, patch.replacement())
                .array();
    }

    /** Newest first. */
    public List<Patch> read() {
        int count = count();
        ByteBuffer entries = memory.readBuffer(addressOf(count - 1), count * ENTRY_BYTES);
        List<Patch> patches = new ArrayList<>();
        for (int at = 0; at < entries.capacity(); at += ENTRY_BYTES) {
            byte[] original = new byte[entries.getShort(at + LENGTH_AT) & LONGEST_PATCH];
            byte[] replacement = new byte[original.length];
            entries.get(at + ORIGINAL_AT, original).get(at + REPLACEMENT_AT, replacement);
            patches.add(new Patch(entries.getLong(at), original, replacement));
        }
        return patches;
    }
}

package dev.forensics.record.code;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.trace.checkpoint.RewriteJournal;
import dev.forensics.x86.code.Patch;
import java.util.List;

/**
 * One area of trampolines inside a process. It describes itself, so that forked children and a restarted recorder need
 * no other record of it. {@link RewriteJournal} has the layout.
 */
final class TrampolineArea {
    private static final int HEADER_BYTES = 16;
    private static final int MOST_PATCHES_AT_ONCE = 8;

    private final RewriteJournal journal;
    private final long start;
    private final int codeBytes;
    private final int entries;

    TrampolineArea(ProcessMemory memory, long start) {
        this.journal = new RewriteJournal(memory, start, Abi.TRAMPOLINE_AREA_BYTES);
        this.start = start;
        this.codeBytes = memory.readInt(start) & (Abi.TRAMPOLINE_AREA_BYTES - 1);
        this.entries = journal.count();
    }

    long nextCodeAddress() {
        return start + HEADER_BYTES + codeBytes;
    }

    boolean canServe(long site, int bytes) {
        return Math.abs(start - site) < FreeGaps.REACH
                && nextCodeAddress() + bytes <= journal.addressOf(entries + MOST_PATCHES_AT_ONCE);
    }

    /** The code and the journal are in place before anything jumps there. */
    void install(byte[] code, List<Patch> patches, CodeWriter writer) {
        writer.write(nextCodeAddress(), code);
        int count = entries;
        for (Patch patch : patches) {
            writer.write(journal.addressOf(count++), RewriteJournal.encode(patch));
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
        writer.write(start + RewriteJournal.COUNT_AT, new byte[Integer.BYTES]);
    }

    /** Newest first. */
    List<Patch> journal() {
        return journal.read();
    }
}

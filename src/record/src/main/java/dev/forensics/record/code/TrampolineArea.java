package dev.forensics.record.code;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.trace.checkpoint.RewriteJournal;
import dev.forensics.x86.code.Patch;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * One area of trampolines inside a process. It describes itself, so that forked children and a restarted recorder need
 * no other record of it. {@link RewriteJournal} has the layout.
 */
final class TrampolineArea {
    private static final int HEADER_BYTES = 16;
    private static final int MOST_PATCHES_AT_ONCE = 8;
    private static final int ALIGNMENT = 16;

    private final RewriteJournal journal;
    private final long start;
    private final int codeBytes;
    private final int entries;
    private final ByteArrayOutputStream newCode = new ByteArrayOutputStream();
    private final List<Patch> newPatches = new ArrayList<>();

    TrampolineArea(ProcessMemory memory, long start) {
        this.journal = new RewriteJournal(memory, start, Abi.TRAMPOLINE_AREA_BYTES);
        this.start = start;
        this.codeBytes = memory.readInt(start) & (Abi.TRAMPOLINE_AREA_BYTES - 1);
        this.entries = journal.count();
    }

    long nextCodeAddress() {
        return start + HEADER_BYTES + codeBytes + newCode.size();
    }

    boolean canServe(long site, int bytes) {
        return Math.abs(start - site) < FreeGaps.REACH
                && nextCodeAddress() + bytes <= journal.addressOf(entries + newPatches.size() + MOST_PATCHES_AT_ONCE);
    }

    /** For code that is to run at {@link #nextCodeAddress}. */
    void add(byte[] code, List<Patch> patches) {
        newCode.writeBytes(Arrays.copyOf(code, (code.length + ALIGNMENT - 1) & -ALIGNMENT));
        newPatches.addAll(patches);
    }

    /** Writes all that was added, once. The code and the journal are in place before anything jumps there. */
    void install(CodeWriter writer) {
        if (newCode.size() == 0) {
            return;
        }
        writer.write(start + HEADER_BYTES + codeBytes, newCode.toByteArray());
        int count = entries + newPatches.size();
        if (!newPatches.isEmpty()) {
            ByteArrayOutputStream newestFirst = new ByteArrayOutputStream();
            for (int index = newPatches.size() - 1; index >= 0; index--) {
                newestFirst.writeBytes(RewriteJournal.encode(newPatches.get(index)));
            }
            writer.write(journal.addressOf(count - 1), newestFirst.toByteArray());
        }
        writer.write(
                start,
                ProcessMemory.littleEndian(Long.BYTES)
                        .putInt(codeBytes + newCode.size())
                        .putInt(count)
                        .array());
        newPatches.forEach(patch -> writer.write(patch.position(), patch.replacement()));
    }

    void clearJournal(CodeWriter writer) {
        writer.write(start + RewriteJournal.COUNT_AT, new byte[Integer.BYTES]);
    }

    /** Newest first. */
    List<Patch> journal() {
        return journal.read();
    }
}

package dev.forensics.record.code;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.x86.code.Patch;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.LongPredicate;

/** The agent's list of the pages that it may drop to undo our patches by itself. See patched_pages.c. */
final class PatchedPages {
    private static final long LIST = AgentMemory.LOCAL + Abi.LOCAL_AT_PATCHED_PAGES;

    private final ProcessMemory memory;
    private final AgentMemory agent;
    private final BitSet added = new BitSet();
    private long[] pages;
    private boolean hasUnlisted;

    PatchedPages(ProcessMemory memory) {
        this.memory = memory;
        this.agent = new AgentMemory(memory);
        pages = new long
                [(int) Math.min(
                        Integer.toUnsignedLong(agent.local(Abi.LOCAL_AT_PATCHED_PAGE_COUNT)), Abi.MAX_PATCHED_PAGES)];
        memory.readBuffer(LIST, pages.length * Long.BYTES).asLongBuffer().get(pages);
    }

    PatchedPages add(List<Patch> patches, LongPredicate canBeDropped) {
        for (Patch patch : patches) {
            add(Kernel.pageStart(patch.position()), canBeDropped);
            add(Kernel.pageStart(patch.position() + patch.replacement().length - 1), canBeDropped);
        }
        return this;
    }

    private void add(long page, LongPredicate canBeDropped) {
        int place = pages.length;
        for (int index = pages.length - 1; index >= 0; index--) {
            if (pages[index] == page) {
                return;
            }
            place = pages[index] == 0 ? index : place;
        }
        if (place == Abi.MAX_PATCHED_PAGES || !canBeDropped.test(page)) {
            hasUnlisted = true;
            return;
        }
        pages = Arrays.copyOf(pages, Math.max(pages.length, place + 1));
        pages[place] = page;
        added.set(place);
    }

    /** Comes before the patches are made. It writes only new places, since the agent frees others by itself. */
    void publish() {
        for (int start = added.nextSetBit(0), end; start >= 0; start = added.nextSetBit(end)) {
            end = added.nextClearBit(start);
            ByteBuffer run = ProcessMemory.littleEndian((end - start) * Long.BYTES);
            run.asLongBuffer().put(pages, start, end - start);
            memory.write(LIST + (long) start * Long.BYTES, run.array());
        }
        if (!added.isEmpty()) {
            agent.setLocal(Abi.LOCAL_AT_PATCHED_PAGE_COUNT, pages.length);
        }
        if (hasUnlisted) {
            agent.setLocal(Abi.LOCAL_AT_HAS_UNLISTED_PATCHES, 1);
        }
    }
}

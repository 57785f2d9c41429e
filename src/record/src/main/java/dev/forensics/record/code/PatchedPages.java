package dev.forensics.record.code;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.x86.code.Patch;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;

/** The agent's list of the pages that it may drop to undo our patches by itself. See patched_pages.c. */
final class PatchedPages {
    private static final long LIST = AgentMemory.LOCAL + Abi.LOCAL_AT_PATCHED_PAGES;

    private final ProcessMemory memory;
    private final AgentMemory agent;

    PatchedPages(ProcessMemory memory) {
        this.memory = memory;
        this.agent = new AgentMemory(memory);
    }

    /** Comes before the patches are made. */
    void addOfFile(List<Patch> patches, MapsEntry mapping, CodeFile code) {
        add(patches, page -> !mapping.isWritable() && isAsInFile(page, mapping, code));
    }

    void addOfVdso(List<Patch> patches) {
        add(patches, page -> true);
    }

    private boolean isAsInFile(long page, MapsEntry mapping, CodeFile code) {
        ByteBuffer file = code.elf().bytes();
        int offset = (int) Math.min(page - mapping.start() + mapping.offset(), file.limit());
        int length = Math.min(Kernel.PAGE_BYTES, file.limit() - offset);
        return file.slice(offset, length).equals(memory.readBuffer(page, length).rewind());
    }

    private void add(List<Patch> patches, LongPredicate canBeDropped) {
        patches.stream()
                .flatMapToLong(
                        patch -> LongStream.of(patch.position(), patch.position() + patch.replacement().length - 1))
                .map(Kernel::pageStart)
                .distinct()
                .forEach(page -> add(page, canBeDropped));
    }

    private void add(long page, LongPredicate canBeDropped) {
        int count = (int)
                Math.min(Integer.toUnsignedLong(agent.local(Abi.LOCAL_AT_PATCHED_PAGE_COUNT)), Abi.MAX_PATCHED_PAGES);
        ByteBuffer list = memory.readBuffer(LIST, count * Long.BYTES);
        int place = count;
        for (int index = 0; index < count; index++) {
            long listed = list.getLong(index * Long.BYTES);
            if (listed == page) {
                return;
            }
            place = listed == 0 ? index : place;
        }
        if (place == Abi.MAX_PATCHED_PAGES || !canBeDropped.test(page)) {
            agent.setLocal(Abi.LOCAL_AT_HAS_UNLISTED_PATCHES, 1);
            return;
        }
        memory.writeLong(LIST + (long) place * Long.BYTES, page);
        agent.setLocal(Abi.LOCAL_AT_PATCHED_PAGE_COUNT, Math.max(count, place + 1));
    }
}

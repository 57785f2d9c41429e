package dev.forensics.record.inject;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.record.resume.ResumeStub;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/** Finds executable bytes that no program uses: those between the end of a code segment and the end of its page. */
final class StubSite {
    private static final int ELF_MAGIC = 0x464c457f;
    private static final int PROGRAM_HEADER_BYTES = 56;
    private static final int LOADED = 1;
    private static final int EXECUTABLE = 1;

    private StubSite() {}

    /** The room after it is kept for the resume stub, which a thread may be in. */
    static long forBootStub(ProcessMemory memory, List<MapsEntry> maps, int bytes) {
        return find(memory, maps, bytes + ResumeStub.BYTES)
                .orElseThrow(() ->
                        new ForensicsException("the process has no unused bytes in its code for the injection stub."));
    }

    static OptionalLong installResumeStub(ProcessMemory memory) {
        return find(memory, memory.maps(), ResumeStub.BYTES).stream()
                .filter(address -> memory.write(address, ResumeStub.code()))
                .findFirst();
    }

    /** The highest: the dynamic linker and the libraries that it loads first are never unloaded. */
    private static OptionalLong find(ProcessMemory memory, List<MapsEntry> maps, int bytes) {
        Deque<Map.Entry<MapsEntry, MapsEntry>> candidates = new ArrayDeque<>();
        MapsEntry header = null;
        for (MapsEntry entry : maps) {
            header = entry.offset() == 0 ? entry : header;
            boolean isCode = entry.isExecutable() && !entry.shared() && (entry.isFile() || entry.isVdso());
            if (isCode && header != null && header.inode() == entry.inode()) {
                candidates.push(Map.entry(header, entry));
            }
        }
        return candidates.stream()
                .filter(candidate -> slack(memory, candidate.getKey(), candidate.getValue()) >= bytes)
                .mapToLong(candidate -> candidate.getValue().end() - bytes)
                .findFirst();
    }

    private static long slack(ProcessMemory memory, MapsEntry header, MapsEntry code) {
        ByteBuffer elf = memory.readBuffer(header.start(), Kernel.PAGE_BYTES);
        long table = elf.getLong(32);
        long tableEnd = table + (long) Short.toUnsignedInt(elf.getShort(56)) * PROGRAM_HEADER_BYTES;
        if (elf.getInt(0) != ELF_MAGIC || table < 0 || table > elf.capacity() || tableEnd > elf.capacity()) {
            return 0;
        }
        long mappedEnd = code.offset() + code.length();
        for (int at = (int) table; at < tableEnd; at += PROGRAM_HEADER_BYTES) {
            long end = elf.getLong(at + 8) + elf.getLong(at + 32);
            if (elf.getInt(at) == LOADED
                    && (elf.getInt(at + 4) & EXECUTABLE) != 0
                    && Kernel.pageEnd(end) == mappedEnd) {
                return mappedEnd - end;
            }
        }
        return 0;
    }
}

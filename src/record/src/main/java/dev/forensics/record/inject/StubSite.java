package dev.forensics.record.inject;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import java.nio.ByteBuffer;
import java.util.List;

/** Finds executable bytes that no program uses: those between the end of a code segment and the end of its page. */
final class StubSite {
    private static final int ELF_MAGIC = 0x464c457f;
    private static final int PROGRAM_HEADER_BYTES = 56;
    private static final int LOADED = 1;
    private static final int EXECUTABLE = 1;

    private StubSite() {}

    static long find(ProcessMemory memory, List<MapsEntry> maps, int bytes) {
        MapsEntry header = null;
        for (MapsEntry entry : maps) {
            header = entry.offset() == 0 ? entry : header;
            boolean isCode = entry.isExecutable() && !entry.shared() && (entry.isFile() || entry.isVdso());
            if (isCode && header != null && header.inode() == entry.inode() && slack(memory, header, entry) >= bytes) {
                return entry.end() - bytes;
            }
        }
        throw new ForensicsException("the process has no unused bytes in its code for the injection stub.");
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

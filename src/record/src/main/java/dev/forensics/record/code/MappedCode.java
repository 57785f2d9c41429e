package dev.forensics.record.code;

import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.x86.code.CodeReader;
import dev.forensics.x86.code.Patch;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Part of a file of code, where one process has mapped it privately. */
public record MappedCode(MapsEntry mapping, CodeFile file) {
    long addressOf(long fileOffset) {
        return fileOffset + mapping.start() - mapping.offset();
    }

    long offsetOf(long address) {
        return address - addressOf(0);
    }

    public boolean containsOffset(long fileOffset) {
        return mapping.contains(addressOf(fileOffset));
    }

    /** At their addresses, in ascending order. */
    public List<Patch> traps() {
        List<Patch> traps = new ArrayList<>();
        for (Patch trap : file.traps()) {
            if (containsOffset(trap.position())) {
                traps.add(trap.shifted(addressOf(0)));
            }
        }
        return traps;
    }

    /** The pages that may hold an instruction which has got no trap, since it may be data as well. */
    public RangeSet doubtfulPages() {
        return file.findings().doubts().stream()
                .filter(this::containsOffset)
                .map(offset -> Kernel.pageStart(addressOf(offset)))
                .distinct()
                .map(page -> RangeSet.of(page, page + Kernel.PAGE_BYTES))
                .reduce(RangeSet.EMPTY, RangeSet::union);
    }

    /** Bytes beyond the end of the file do not count. */
    boolean isAsInFile(CodeReader memory, long address, int length) {
        ByteBuffer bytes = file.elf().bytes();
        int offset = (int) Math.min(offsetOf(address), bytes.limit());
        int inFile = Math.min(length, bytes.limit() - offset);
        return bytes.slice(offset, inFile).equals(ByteBuffer.wrap(memory.read(address, inFile)));
    }

    /** Whether the agent would get this very page back by dropping it. */
    boolean canDrop(CodeReader memory, long page) {
        return mapping.contains(page) && !mapping.isWritable() && isAsInFile(memory, page, Kernel.PAGE_BYTES);
    }
}

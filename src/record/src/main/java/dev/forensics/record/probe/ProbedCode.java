package dev.forensics.record.probe;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.record.memory.MappedFile;
import dev.forensics.record.memory.MappedFiles;
import dev.forensics.record.memory.Smaps;
import dev.forensics.trace.checkpoint.RewriteJournal;
import dev.forensics.x86.code.Encodings;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Puts the file's bytes back, in a copy of a page of code, where the kernel has set a uprobe. */
public final class ProbedCode {

    private final int pid;
    private final ProcessMemory memory;
    private final NavigableMap<Long, Code> code = new TreeMap<>();

    private record Code(MapsEntry entry, MappedFiles files) {}

    public ProbedCode(int pid, ProcessMemory memory) {
        this.pid = pid;
        this.memory = memory;
    }

    /** Tells it where the process has code now. */
    public void survey(List<MapsEntry> maps, MappedFiles files) {
        code.clear();
        maps.stream()
                .filter(entry -> entry.isFile() && entry.isExecutable() && !entry.isWritable() && !entry.shared())
                .forEach(entry -> code.put(entry.start(), new Code(entry, files)));
    }

    public void hideProbes(long[] pages, byte[] content) {
        for (int index = 0; index < pages.length; index++) {
            hideProbes(pages[index], ByteBuffer.wrap(content).slice(index * Kernel.PAGE_BYTES, Kernel.PAGE_BYTES));
        }
    }

    /** For the whole pages from {@code start} on. */
    public void hideProbes(long start, byte[] content) {
        long[] pages = new long[content.length / Kernel.PAGE_BYTES];
        Arrays.setAll(pages, index -> start + (long) index * Kernel.PAGE_BYTES);
        hideProbes(pages, content);
    }

    private void hideProbes(long address, ByteBuffer page) {
        Map.Entry<Long, Code> below = code.floorEntry(address);
        if (below == null || !below.getValue().entry.contains(address)) {
            return;
        }
        MapsEntry entry = below.getValue().entry;
        long offset = address - entry.start() + entry.offset();
        below.getValue()
                .files
                .find(pid, entry, -1)
                .flatMap(MappedFile::code)
                .map(file -> file.elf().bytes())
                .filter(file -> offset < file.limit())
                .ifPresent(file -> hideProbes(address, page, file, (int) offset));
    }

    private void hideProbes(long address, ByteBuffer page, ByteBuffer file, int offset) {
        int length = Math.min(page.limit(), file.limit() - offset);
        Map<Integer, Byte> originals = new TreeMap<>();
        for (int at = 0, same;
                (same = page.slice(at, length - at).mismatch(file.slice(offset + at, length - at))) >= 0;
                at++) {
            at += same;
            if (isInLongNop(file, offset + at) || isLoneBreakpoint(page, at, file, offset)) {
                originals.put(at, file.get(offset + at));
            }
        }
        if (originals.isEmpty()) {
            return;
        }
        for (long area : new AgentMemory(memory).trampolineAreas()) {
            new RewriteJournal(memory, area, Abi.TRAMPOLINE_AREA_BYTES)
                    .read()
                    .forEach(patch -> originals
                            .keySet()
                            .removeIf(at ->
                                    Long.compareUnsigned(address + at - patch.position(), patch.replacement().length)
                                            < 0));
        }
        // A program that changes its own code does so in replay too.
        if (!originals.isEmpty() && !Smaps.hasBeenWritable(pid, address)) {
            originals.forEach(page::put);
        }
    }

    private static boolean isLoneBreakpoint(ByteBuffer page, int at, ByteBuffer file, int offset) {
        return page.get(at) == Encodings.BREAKPOINT
                && (at + 1 == page.limit()
                        || offset + at + 1 == file.limit()
                        || page.get(at + 1) == file.get(offset + at + 1)
                        || page.get(at + 1) == Encodings.BREAKPOINT);
    }

    private static boolean isInLongNop(ByteBuffer file, int offset) {
        for (ByteBuffer nop : Encodings.LONG_NOPS) {
            for (int start = Math.max(0, offset - nop.limit() + 1); start <= offset; start++) {
                if (start + nop.limit() <= file.limit()
                        && file.get(start) == nop.get(0)
                        && file.slice(start, nop.limit()).equals(nop)) {
                    return true;
                }
            }
        }
        return false;
    }
}

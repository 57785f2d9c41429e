package dev.forensics.record.code;

import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.x86.code.CodeReader;
import dev.forensics.x86.code.Patch;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** A process's code as it will be once the noted patches are made. It reads each page once, for one batch of changes. */
final class CodePages implements CodeReader {
    private final ProcessMemory memory;
    private final Map<Long, byte[]> pages = new HashMap<>();

    CodePages(ProcessMemory memory) {
        this.memory = memory;
    }

    /** Empty if it cannot be read. */
    private byte[] pageAround(long address) {
        return pages.computeIfAbsent(Kernel.pageStart(address), page -> memory.read(page, Kernel.PAGE_BYTES));
    }

    @Override
    public byte[] read(long address, int length) {
        byte[] bytes = new byte[length];
        for (int done = 0; done < length; ) {
            byte[] page = pageAround(address + done);
            int from = (int) ((address + done) % Kernel.PAGE_BYTES);
            int part = Math.min(length - done, page.length - from);
            if (part <= 0) {
                return Arrays.copyOf(bytes, done);
            }
            System.arraycopy(page, from, bytes, done, part);
            done += part;
        }
        return bytes;
    }

    boolean hasOriginal(Patch patch) {
        return Arrays.equals(read(patch.position(), patch.original().length), patch.original());
    }

    /** For a patch whose original stands. */
    void note(Patch patch) {
        for (int index = 0; index < patch.replacement().length; index++) {
            long address = patch.position() + index;
            pageAround(address)[(int) (address % Kernel.PAGE_BYTES)] = patch.replacement()[index];
        }
    }
}

package dev.forensics.debug.probe;

import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.x86.code.Detour;
import java.util.NavigableSet;
import java.util.OptionalLong;
import java.util.TreeSet;

/** The pages that hold a process's pads. The engine does not know of them, so a later mapping may take their place. */
final class PadSpace implements Detour.Room {
    /** The program's next mappings are most likely to come directly below one that it has. */
    private static final long CLEARANCE = 64 << 20;

    private static final int MOST_TRIES = 4096;

    private final ReplayProcess process;
    private final NavigableSet<Long> pads = new TreeSet<>();
    private final NavigableSet<Long> pages = new TreeSet<>();

    PadSpace(ReplayProcess process) {
        this.process = process;
    }

    /** Outside the engine's model, and for any use. */
    static boolean map(ReplayProcess process, long start, long end) {
        int protection = Kernel.PROT_READ | Kernel.PROT_WRITE | Kernel.PROT_EXEC;
        int flags = Kernel.MAP_PRIVATE | Kernel.MAP_ANONYMOUS | Kernel.MAP_FIXED | Kernel.MAP_NORESERVE;
        return !Kernel.isError(process.tracee().call(Call.MMAP, start, end - start, protection, flags, -1, 0));
    }

    @Override
    public OptionalLong claimWithin(long first, long end) {
        Long neighbour = pads.ceiling(first);
        OptionalLong packed = neighbour == null ? OptionalLong.empty() : claimFirst(neighbour, end);
        return packed.isPresent() ? packed : claimFirst(first, end);
    }

    @Override
    public OptionalLong claimNear(long address) {
        Long neighbour = pads.ceiling(address - 4 * CLEARANCE);
        if (neighbour != null && neighbour < address + 4 * CLEARANCE) {
            return claimFirst(neighbour, neighbour + CLEARANCE);
        }
        OptionalLong room = process.space().findNear(address, CLEARANCE);
        return room.isEmpty() ? room : claimFirst(room.getAsLong() + CLEARANCE / 2, room.getAsLong() + CLEARANCE);
    }

    private OptionalLong claimFirst(long first, long end) {
        long pad = Math.max(0, first);
        for (int tries = 0; pad < end && tries < MOST_TRIES; tries++) {
            Long other = pads.lower(pad + Detour.PAD_BYTES);
            long page = Kernel.pageStart(pad);
            long pagesEnd = Kernel.pageEnd(pad + Detour.PAD_BYTES);
            if (other != null && other + Detour.PAD_BYTES > pad) {
                pad = other + Detour.PAD_BYTES;
            } else if (process.space().isFree(page, pagesEnd) && have(page) && have(pagesEnd - Kernel.PAGE_BYTES)) {
                pads.add(pad);
                return OptionalLong.of(pad);
            } else {
                pad = process.space().at(pad).map(Mapping::end).orElse(page + Kernel.PAGE_BYTES);
            }
        }
        return OptionalLong.empty();
    }

    private boolean have(long page) {
        return pages.contains(page) || (map(process, page, page + Kernel.PAGE_BYTES) && pages.add(page));
    }

    /** Returns whether a page has been lost. All pads are then gone. */
    boolean clearIfOverlaid() {
        if (pages.stream().allMatch(page -> process.space().at(page).isEmpty())) {
            return false;
        }
        pages.stream()
                .filter(page -> process.space().at(page).isEmpty())
                .forEach(page -> process.tracee().call(Call.MUNMAP, page, Kernel.PAGE_BYTES));
        pages.clear();
        pads.clear();
        return true;
    }
}

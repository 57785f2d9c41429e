package dev.forensics.record.memory;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.PageMap;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import dev.forensics.linux.sys.RangeSet;

/**
 * Spares a full scan the long runs of pages that are still write-protected, and so neither written nor dropped.
 *
 * <p>That takes a kernel whose quick scan also reports a range whose page table is gone. Such a kernel is newer than
 * 6.9, before which that scan could take a written page for a protected one while it was swapped out.
 */
final class UnchangedPages {
    /** Shorter ones are not worth the calls. */
    private static final long LEAST_KNOWN_BYTES = 8 << 20;

    private static final long LEAST_SPARED_BYTES = 1 << 20;

    private UnchangedPages() {}

    /** Some of the {@code known} pages, which have existed. The rest of them may be anything. */
    static RangeSet among(RangeSet known, PageMap pageMap) {
        RangeSet runs = known.runsOf(LEAST_KNOWN_BYTES);
        return runs.isEmpty() || !KernelProbe.REPORTS_HOLES
                ? RangeSet.EMPTY
                : runs.minus(pageMap.unprotected(runs))
                        .minus(pageMap.untracked(runs))
                        .runsOf(LEAST_SPARED_BYTES);
    }

    /** Tried on this JVM's own memory, when a large process first needs it. */
    private static final class KernelProbe {
        private static final int BYTES = (int) (3 * HugePages.BYTES);
        private static final int USER_MODE_ONLY = 1;
        static final boolean REPORTS_HOLES = reportsHoles();

        private static boolean reportsHoles() {
            int pid = (int) ProcessHandle.current().pid();
            // A filter might punish the call.
            return ProcFiles.statusNumber(pid, "Seccomp") == 0
                    && Descriptor.of(Kernel.call(Call.USERFAULTFD, Descriptor.CLOSE_ON_EXEC | USER_MODE_ONLY))
                            .flatMap(Userfaultfd::of)
                            .filter(faults -> reportsHoles(pid, faults))
                            .isPresent();
        }

        private static boolean reportsHoles(int pid, Userfaultfd faults) {
            try (faults;
                    ProcessMemory own = ProcessMemory.open(pid);
                    NativeBuffer untouched = NativeBuffer.map(
                            BYTES,
                            Kernel.PROT_READ | Kernel.PROT_WRITE,
                            Kernel.MAP_PRIVATE | Kernel.MAP_ANONYMOUS,
                            -1)) {
                RangeSet hole = RangeSet.of(untouched.address(), untouched.address() + BYTES);
                return faults.register(hole.start(0), hole.end(0))
                        && own.pageMap().unprotected(hole).equals(hole);
            } catch (ForensicsException cannotTell) {
                return false;
            }
        }
    }
}

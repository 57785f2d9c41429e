package dev.forensics.replay.engine;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.Stop;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.x86.code.Comparison;
import dev.forensics.x86.code.CountedLoop;
import dev.forensics.x86.code.Patch;
import dev.forensics.x86.code.Probe;
import dev.forensics.x86.code.ProbePlanner;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Optional;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A probe in a replay process: code that one instruction jumps to, and that traps only if its comparisons hold. */
public record InstalledProbe(ReplayProcess process, Probe probe) implements AutoCloseable {
    private static final int CODE_BYTES = 32;

    /** Empty if the instruction cannot be probed, or there is no room where its jump would land. */
    public static Optional<InstalledProbe> install(ReplayProcess process, long pc, List<Comparison> comparisons) {
        return install(process, pc, comparisons, null);
    }

    static Optional<InstalledProbe> install(
            ReplayProcess process, long pc, List<Comparison> comparisons, @Nullable CountedLoop loop) {
        byte[] code = process.memory().read(pc, CODE_BYTES);
        Optional<Probe> plan = ProbePlanner.canProbe(code)
                ? ProbePlanner.plan(pc, code, comparisons, loop, process.space())
                : Optional.empty();
        return plan.map(probe -> {
            long data = probe.dataAddress();
            process.space().map(Mapping.anonymous(probe.regionAddress(), data, Kernel.PROT_READ | Kernel.PROT_EXEC));
            process.space()
                    .map(Mapping.anonymous(data, data + probe.dataBytes(), Kernel.PROT_READ | Kernel.PROT_WRITE));
            process.memory().write(probe.regionAddress(), probe.code());
            process.space().write(probe.patch().position(), probe.patch().replacement());
            process.probes().add(probe);
            return new InstalledProbe(process, probe);
        });
    }

    public boolean contains(long address) {
        return probe.contains(address);
    }

    /** A punned jump also relies on the bytes after its instruction, and the copy of a loop on all of that. */
    private List<Mapping> writableCode() {
        LongSummaryStatistics used = LongStream.concat(
                        LongStream.of(probe.patch().position()),
                        probe.origins().values().stream().mapToLong(Long::longValue))
                .summaryStatistics();
        return process
                .space()
                .within(Kernel.pageStart(used.getMin()), Kernel.pageEnd(used.getMax() + CODE_BYTES / 2))
                .stream()
                .filter(Mapping::isWritable)
                .toList();
    }

    /** Makes a program that generates code fault before it writes over the jump. No event may be played meanwhile. */
    public void guardCode() {
        writableCode()
                .forEach(pages -> process.tracee()
                        .call(Call.MPROTECT, pages.start(), pages.length(), pages.protection() & ~Kernel.PROT_WRITE));
    }

    public boolean isAboutToBeOverwritten(Stop stop) {
        return stop instanceof Stop.Signalled fault
                && fault.signal() == Signals.SIGSEGV
                && writableCode().stream().anyMatch(pages -> pages.contains(fault.address()));
    }

    @Override
    public void close() {
        Patch patch = probe.patch();
        process.probes().remove(probe);
        process.space().write(patch.position(), patch.original());
        writableCode()
                .forEach(pages ->
                        process.tracee().call(Call.MPROTECT, pages.start(), pages.length(), pages.protection()));
        process.space().unmap(probe.regionAddress(), probe.dataAddress() + probe.dataBytes());
    }
}

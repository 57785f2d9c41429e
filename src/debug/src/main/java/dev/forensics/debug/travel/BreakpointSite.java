package dev.forensics.debug.travel;

import dev.forensics.replay.engine.InstalledProbe;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.x86.code.Comparison;
import dev.forensics.x86.code.Encodings;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An address whose visits are counted, and the means by which they are caught. */
final class BreakpointSite {

    /** For fewer visits, trapping each is cheaper than a probe. */
    private static final long VISITS_WORTH_A_PROBE = 8;

    final long pc;
    long visits;

    private long stopAt = Long.MAX_VALUE;
    private byte[] covered = new byte[0];
    private @Nullable InstalledProbe probe;

    BreakpointSite(long pc) {
        this.pc = pc;
    }

    /** The thread must stop at this visit, and may stop at any other. */
    void stopAt(long visit) {
        stopAt = Math.min(stopAt, visit);
    }

    boolean isNearStop() {
        return stopAt - visits <= VISITS_WORTH_A_PROBE;
    }

    /** False if it would not pay, or cannot be done here. */
    boolean installProbe(ReplayProcess process) {
        if (!isNearStop()) {
            probe = InstalledProbe.install(process, pc, List.of(new Comparison.HitCount(stopAt)))
                    .orElse(null);
        }
        return probe != null;
    }

    void install(ReplayProcess process) {
        if (!installProbe(process)) {
            covered = process.memory().read(pc, Encodings.BREAKPOINT_BYTES);
            cover(process);
        }
    }

    boolean hasBreakpoint() {
        return covered.length > 0;
    }

    @Nullable
    InstalledProbe probe() {
        return probe;
    }

    void cover(ReplayProcess process) {
        if (hasBreakpoint()) {
            process.memory().write(pc, Encodings.breakpoint());
        }
    }

    void uncover(ReplayProcess process) {
        if (hasBreakpoint()) {
            process.memory().write(pc, covered);
        }
    }

    void beforeRun(ReplayProcess process) {
        if (probe != null) {
            process.memory().writeLong(probe.probe().dataAddress(), stopAt - visits);
        }
    }

    void afterRun(ReplayProcess process) {
        if (probe != null) {
            visits = stopAt - process.memory().readLong(probe.probe().dataAddress());
        }
    }

    void remove(ReplayProcess process) {
        uncover(process);
        if (probe != null) {
            probe.close();
            probe = null;
        }
    }
}

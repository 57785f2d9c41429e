package dev.forensics.debug.gdb.inferior;

import dev.forensics.debug.travel.Traps;
import dev.forensics.debug.travel.Watchpoint;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;

/** What the debugger has asked to stop at. */
public final class TrapSet {
    private static final int MOST_BREAKPOINTS = 1 << 16;

    private final Set<Long> software = new HashSet<>();
    private final Set<Long> hardware = new HashSet<>();
    private final Set<Watchpoint> watchpoints = new LinkedHashSet<>();
    private IntPredicate signals = signal -> true;

    /** The two kinds differ only in how they are reported. False if there are too many. */
    public boolean addBreakpoint(long address, boolean isHardware) {
        boolean fits = software.size() + hardware.size() < MOST_BREAKPOINTS;
        if (fits) {
            (isHardware ? hardware : software).add(address);
        }
        return fits;
    }

    public void removeBreakpoint(long address, boolean isHardware) {
        (isHardware ? hardware : software).remove(address);
    }

    public boolean isHardware(long address) {
        return hardware.contains(address);
    }

    /** False if the CPU has no room for it. */
    public boolean add(Watchpoint watchpoint) {
        watchpoints.add(watchpoint);
        boolean fits = Watchpoint.fit(List.copyOf(watchpoints));
        if (!fits) {
            watchpoints.remove(watchpoint);
        }
        return fits;
    }

    public void remove(Watchpoint watchpoint) {
        watchpoints.remove(watchpoint);
    }

    public boolean watchesReadsAt(long address) {
        return watchpoints.stream()
                .anyMatch(each -> each.address() == address && each.kind() == Watchpoint.Kind.ACCESS);
    }

    public void stopAtSignals(IntPredicate wanted) {
        signals = wanted;
    }

    Traps all() {
        Set<Long> breakpoints = new HashSet<>(software);
        breakpoints.addAll(hardware);
        return new Traps(breakpoints, List.copyOf(watchpoints), signals);
    }
}

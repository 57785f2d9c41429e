package dev.forensics.debug.travel;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Signals;
import dev.forensics.replay.engine.InstalledProbe;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.SandboxedTracee.Arrival;
import dev.forensics.replay.process.Stop;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.x86.code.Encodings;
import dev.forensics.x86.code.Patch;
import dev.forensics.x86.ptrace.DebugRegisters;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Breakpoints, counters and watchpoints while they are in a process. None may be there when mappings change. */
final class ArmedTraps implements AutoCloseable {
    private static final int VISITS_BEFORE_PROBES = 16;

    private final ReplayProcess process;
    private final OriginalCode code;
    private final List<Watchpoint> watchpoints;
    /** Highest first, because a probe's jump may depend on the bytes after it. */
    private final NavigableMap<Long, BreakpointSite> sites = new TreeMap<>(Comparator.<Long>reverseOrder());

    private final Map<Long, Patch> undone = new HashMap<>();
    /** Sites in code that the program may write, with their debug registers, highest first. */
    private final Map<BreakpointSite, Integer> generated = new LinkedHashMap<>();

    /** Those of them that have a probe instead for now, lowest first. Their pages are closed to writes. */
    private final List<BreakpointSite> guarded = new ArrayList<>();

    /** Only these are known to be the start of an instruction in the present code. */
    private final Set<BreakpointSite> visited = new HashSet<>();

    private int slowVisits;
    private final List<Watchpoint> byRegister = new ArrayList<>();
    private final Map<Watchpoint, byte[]> values = new HashMap<>();
    private final Set<Watchpoint> touched = new HashSet<>();

    ArmedTraps(PositionedReplay replay, List<Watchpoint> watchpoints) {
        this.process = replay.process();
        this.code = replay.code();
        this.watchpoints = watchpoints;
        for (Watchpoint watchpoint : watchpoints) {
            values.put(watchpoint, valueOf(watchpoint));
            for (Watchpoint piece : watchpoint.pieces()) {
                process.tracee()
                        .debugRegisters()
                        .watchData(
                                byRegister.size(),
                                piece.address(),
                                piece.length(),
                                piece.kind() == Watchpoint.Kind.ACCESS);
                byRegister.add(watchpoint);
            }
        }
    }

    BreakpointSite add(long pc) {
        return sites.computeIfAbsent(pc, BreakpointSite::new);
    }

    void addBreakpoints(Set<Long> breakpoints) {
        breakpoints.forEach(pc -> add(pc).stopAt(1));
    }

    @Nullable
    BreakpointSite at(long pc) {
        return sites.get(pc);
    }

    Collection<BreakpointSite> sites() {
        return sites.values();
    }

    /** Sites that are not installed still count the arrivals of single steps. */
    void installSites() {
        List<BreakpointSite> reachable = sites.values().stream()
                .filter(site -> !code.isCovered(site.pc)
                        && process.space()
                                .at(site.pc)
                                .filter(Mapping::isExecutable)
                                .isPresent())
                .toList();
        reachable.forEach(site -> code.bypassing(site.pc).forEach(patch -> undone.put(patch.position(), patch)));
        undone.values().forEach(patch -> process.memory().write(patch.position(), patch.original()));
        int register = byRegister.size();
        for (BreakpointSite site : reachable) {
            if (process.space()
                    .at(site.pc)
                    .filter(mapping -> mapping.isWritable() || mapping.kind() == Mapping.Kind.SHARED)
                    .isEmpty()) {
                site.install(process);
            } else if (register < DebugRegisters.COUNT) {
                // The program may yet write this code, or read it as data.
                generated.put(site, register);
                process.tracee().debugRegisters().watchExecution(register++, site.pc);
            } else {
                throw new ForensicsException(
                        "the CPU's four debug registers are too few for these watchpoints and breakpoints in generated code; delete one.");
            }
        }
    }

    /** Generated code that turns out to be busy gets probes, until the program writes near it. */
    void noteVisit(BreakpointSite site) {
        if (!generated.containsKey(site)
                || site.probe() != null
                || site.isNearStop()
                || process.space()
                        .at(site.pc)
                        .filter(mapping -> mapping.kind() == Mapping.Kind.SHARED)
                        .isPresent()) {
            return;
        }
        visited.add(site);
        if (++slowVisits % VISITS_BEFORE_PROBES == 0) {
            removeGuardedProbes();
            generated.forEach((each, register) -> {
                if (visited.contains(each) && each.installProbe(process)) {
                    guarded.add(0, each);
                    process.tracee().debugRegisters().watchExecution(register, 0);
                }
            });
            guardedProbes().forEach(InstalledProbe::guardCode);
        }
    }

    private Stream<InstalledProbe> guardedProbes() {
        return guarded.stream().flatMap(site -> Stream.ofNullable(site.probe()));
    }

    private void removeGuardedProbes() {
        guarded.forEach(site -> site.remove(process));
        guarded.clear();
        generated.forEach((site, register) -> process.tracee().debugRegisters().watchExecution(register, site.pc));
    }

    /** Whether a stop was a write to guarded code, which can now be tried again. */
    boolean liftGuards(Stop stop) {
        boolean isWrite = guardedProbes().anyMatch(probe -> probe.isAboutToBeOverwritten(stop));
        if (isWrite) {
            removeGuardedProbes();
            visited.clear();
        }
        return isWrite;
    }

    /** Whether a stop was caused by a debug register or a single step. It notes the watchpoints that were touched. */
    boolean isDebugTrap(Stop stop) {
        if (!(stop instanceof Stop.Signalled trap) || trap.signal() != Signals.SIGTRAP || isBreakpointTrap(stop)) {
            return false;
        }
        int triggered =
                byRegister.isEmpty() ? 0 : process.tracee().debugRegisters().triggered();
        for (int register = 0; register < byRegister.size(); register++) {
            if (((triggered >> register) & 1) != 0) {
                touched.add(byRegister.get(register));
            }
        }
        return true;
    }

    static boolean isBreakpointTrap(Stop stop) {
        return stop instanceof Stop.Signalled trap
                && trap.signal() == Signals.SIGTRAP
                && trap.code() == Stop.Signalled.FROM_KERNEL;
    }

    /** The site whose breakpoint instruction caused a stop. */
    @Nullable
    BreakpointSite trappedAt(Arrival arrival) {
        BreakpointSite site = isBreakpointTrap(arrival.stop())
                ? sites.get(Encodings.breakpointBefore(arrival.registers().pc()))
                : null;
        return site != null && site.hasBreakpoint() ? site : null;
    }

    /** The first watchpoint that has been hit since this was last asked. */
    @Nullable
    Watchpoint takeHit() {
        Watchpoint hit = null;
        for (Watchpoint watchpoint : watchpoints) {
            if (touched.contains(watchpoint)) {
                byte[] value = valueOf(watchpoint);
                boolean isChanged = !Arrays.equals(values.put(watchpoint, value), value);
                hit = hit == null && (isChanged || watchpoint.kind() != Watchpoint.Kind.CHANGE) ? watchpoint : hit;
            }
        }
        touched.clear();
        return hit;
    }

    private byte[] valueOf(Watchpoint watchpoint) {
        return process.memory().read(watchpoint.address(), watchpoint.length());
    }

    @Override
    public void close() {
        process.tracee().unwatchAll();
        sites.descendingMap().values().forEach(site -> site.remove(process));
        undone.values().forEach(patch -> process.memory().write(patch.position(), patch.replacement()));
    }
}

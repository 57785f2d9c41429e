package dev.forensics.replay.engine;

import dev.forensics.linux.abi.Signals;
import dev.forensics.replay.process.Diverged;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.ReplayThread;
import dev.forensics.replay.process.SandboxedTracee.Arrival;
import dev.forensics.replay.process.Stop;
import dev.forensics.trace.event.Event;
import dev.forensics.x86.code.Comparison;
import dev.forensics.x86.cpu.Registers;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs a thread to a moment between two events, of which only a fingerprint is known.
 *
 * <p>The first visits of the pc are caught by a hardware breakpoint, which changes no code, and so works for code that is
 * yet to be generated. They show what tells visits apart. Then a probe compares just that, inside the process, and traps
 * only on a match. Each false match teaches the probe what else to compare.
 */
final class MomentFinder {
    private static final int VISITS_BEFORE_PROBE = 3;
    private static final int MOST_COMPARISONS = 64;

    private final ReplayProcess process;
    private final ReplayThread thread;
    private final Fingerprint target;
    private final long deadlineNs;
    private final Set<Comparison> comparisons = new LinkedHashSet<>();
    private Map<Comparison, Long> lastDifferences = Map.of();
    private @Nullable InstalledProbe probe;
    private int matchesToSkip;
    private boolean isCounting;
    private long allVisits;

    MomentFinder(ReplayProcess process, ReplayThread thread, Fingerprint target, int matchesToSkip) {
        this.process = process;
        this.thread = thread;
        this.target = target;
        this.matchesToSkip = matchesToSkip;
        this.deadlineNs = System.nanoTime() + process.tracee().longestRunNs();
    }

    static void requireBreakpoint(Arrival arrival, long pc) {
        if (!(arrival.stop() instanceof Stop.Signalled stop && stop.isHardwareBreakpoint())) {
            throw new Diverged(
                    arrival.registers().pc(),
                    String.format(
                            "the recorded moment at 0x%x was due, but the program %s",
                            pc, arrival.stop().describe()));
        }
    }

    /** Returns which visit of the pc it was, if it {@code counts} them. */
    long find(boolean counts) {
        isCounting = counts;
        try {
            do {
                if (!isCounting) {
                    awaitCode();
                }
            } while (!searchByBreakpoint(thread.registers()) && !searchByProbe());
        } finally {
            removeProbe();
        }
        return allVisits;
    }

    /** Visits of the pc do not matter while other code stands there. */
    private void awaitCode() {
        for (List<Event.Word> missing; !(missing = target.missingCode(process)).isEmpty(); ) {
            requireTimeLeft();
            process.tracee().debugRegisters().watchData(1, missing.get(0).address(), Long.BYTES, false);
            Arrival arrival = process.run(thread, thread.registers());
            thread.moveTo(arrival.registers(), false);
            requireBreakpoint(arrival, target.pc());
            process.tracee().unwatchAll();
        }
    }

    private void requireTimeLeft() {
        if (System.nanoTime() - deadlineNs > 0) {
            throw new Diverged(target.pc(), "the program keeps passing this address, but never in the recorded state");
        }
    }

    /** False once a probe is in place, or the code has changed, with the thread at the pc. */
    private boolean searchByBreakpoint(Registers start) {
        process.tracee().debugRegisters().watchExecution(0, target.pc());
        Registers from = start;
        for (int visits = 1; ; visits++) {
            Arrival arrival = process.run(thread, from);
            thread.moveTo(arrival.registers(), false);
            requireBreakpoint(arrival, target.pc());
            allVisits++;
            if (isTarget()) {
                return true;
            }
            // Other code at the pc needs a probe only to have its visits counted.
            boolean isWanted = isCounting || target.missingCode(process).isEmpty();
            if (!isWanted || (visits % VISITS_BEFORE_PROBE == 0 && installProbe())) {
                process.tracee().unwatchAll();
                return false;
            }
            from = arrival.registers().pastBreakpoint();
        }
    }

    /** False if the program is about to write near the probed code, so that the search must begin again from here. */
    private boolean searchByProbe() {
        for (InstalledProbe current; (current = probe) != null; ) {
            Arrival arrival = process.run(
                    thread, thread.registers().copy().setPc(current.probe().continuePc()));
            boolean isTrap = arrival.stop() instanceof Stop.Signalled stop && stop.signal() == Signals.SIGTRAP;
            if (!isTrap || arrival.registers().pc() != current.probe().trapPc()) {
                leaveProbe(current, arrival);
                return false;
            }
            thread.moveTo(arrival.registers().setPc(target.pc()), false);
            List<Comparison> before = List.copyOf(comparisons);
            if (isTarget()) {
                return true;
            }
            if (!before.equals(List.copyOf(comparisons))) {
                removeProbe();
                installProbe();
            }
        }
        // The breakpoint will see this visit again.
        allVisits--;
        return false;
    }

    private void leaveProbe(InstalledProbe current, Arrival arrival) {
        Registers registers = arrival.registers();
        if (!current.isAboutToBeOverwritten(arrival.stop())) {
            requireBreakpoint(arrival, target.pc());
        }
        allVisits -= current.contains(registers.pc()) ? 1 : 0;
        thread.moveTo(
                current.contains(registers.pc())
                        ? registers.setPc(current.probe().originOf(registers.pc()))
                        : registers,
                false);
        removeProbe();
    }

    private boolean isTarget() {
        requireTimeLeft();
        Map<Comparison, Long> differences = target.differences(process, thread, thread.registers());
        if (differences.isEmpty()) {
            return target.matchesWholly(
                            process,
                            thread,
                            thread.registers(),
                            probe == null ? null : probe.probe().patch())
                    && matchesToSkip-- == 0;
        }
        learn(differences);
        return false;
    }

    /** What has changed since the last visit comes first: it is the likeliest to differ at the next. */
    private void learn(Map<Comparison, Long> differences) {
        List<Comparison> ranked = new ArrayList<>();
        differences.forEach((comparison, value) -> {
            if (probe == null && !value.equals(lastDifferences.getOrDefault(comparison, value))) {
                ranked.add(comparison);
            }
        });
        if (probe != null) {
            ranked.addAll(comparisons.stream().limit(MOST_COMPARISONS / 2).toList());
        }
        ranked.addAll(differences.keySet().stream().limit(MOST_COMPARISONS / 4).toList());
        ranked.addAll(target.allRegisters());
        ranked.addAll(comparisons);
        comparisons.clear();
        ranked.stream().distinct().limit(MOST_COMPARISONS).forEach(comparisons::add);
        lastDifferences = differences;
    }

    private boolean installProbe() {
        List<Comparison> list = comparisons.isEmpty() ? target.allRegisters() : List.copyOf(comparisons);
        if (isCounting) {
            list = Stream.concat(Stream.of(new Comparison.Tally()), list.stream())
                    .limit(MOST_COMPARISONS)
                    .toList();
        }
        probe = InstalledProbe.install(process, target.pc(), list, isCounting ? null : target.loop(process))
                .orElse(null);
        if (probe != null) {
            process.tracee().unwatchAll();
            probe.guardCode();
        }
        return probe != null;
    }

    private void removeProbe() {
        process.tracee().unwatchAll();
        if (probe != null) {
            allVisits += process.memory().readLong(probe.probe().dataAddress());
            probe.close();
            probe = null;
        }
    }
}

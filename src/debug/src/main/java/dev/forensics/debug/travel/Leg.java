package dev.forensics.debug.travel;

import dev.forensics.linux.abi.Signals;
import dev.forensics.replay.engine.ClosedPage;
import dev.forensics.replay.engine.InstalledProbe;
import dev.forensics.replay.process.Diverged;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.ReplayThread;
import dev.forensics.replay.process.SandboxedTracee.Arrival;
import dev.forensics.replay.process.Stop;
import dev.forensics.trace.event.Event;
import dev.forensics.x86.code.Encodings;
import dev.forensics.x86.cpu.Registers;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Takes a replay that {@link PositionedReplay#canRun} towards a goal in its leg, halting at traps on the way. */
final class Leg implements AutoCloseable {
    private static final int LONGEST_WAY_OUT_OF_PROBE = 16;

    enum Pace {
        RUNNING,
        /** It halts after every instruction. */
        STEPPING
    }

    /** Several may hold at once. */
    record Halt(
            boolean isGoal, boolean isBreakpoint, @Nullable Watchpoint watch) {}

    private final PositionedReplay replay;
    private final ReplayProcess process;
    private final ReplayThread thread;
    private final Position from;
    private final long fromPc;
    private final Move goal;
    private final Set<Long> breakpoints;
    private final List<Watchpoint> watchpoints;
    private final boolean isStepping;
    private final ArmedTraps traps;
    private final Stepper stepper;
    private final @Nullable BreakpointSite endSite;
    private final @Nullable ClosedPage closedPage;
    private final @Nullable Registers touch;
    private boolean isStarted;
    private boolean isAtEnd;
    private long steps;
    private long hits;

    /** A goal of {@link Move.Hits} brings its own watchpoints. */
    Leg(PositionedReplay replay, Move goal, Traps wanted, Pace pace) {
        this.replay = replay;
        this.process = replay.process();
        this.thread = replay.thread();
        this.from = replay.position();
        this.fromPc = replay.pc();
        this.goal = goal;
        this.breakpoints = wanted.breakpoints();
        this.watchpoints = goal instanceof Move.Hits own ? own.watchpoints() : wanted.watchpoints();
        this.isStepping = pace == Pace.STEPPING || goal instanceof Move.Steps;
        this.closedPage = replay.event() instanceof Event.Touch due ? new ClosedPage(process, due) : null;
        this.touch = replay.touchRegisters().orElse(null);
        this.traps = new ArmedTraps(replay, watchpoints);
        this.stepper = new Stepper(process, thread, replay.code(), traps, faultOf(replay.event()));
        traps.addBreakpoints(breakpoints);
        if (goal instanceof Move.Visits visits) {
            traps.add(visits.pc()).stopAt(visits.count());
        }
        OptionalLong endPc = replay.endPc();
        this.endSite = endPc.isPresent() ? traps.add(endPc.getAsLong()) : null;
        if (endSite != null) {
            endSite.stopAt(replay.visitsLeft);
        }
    }

    /** The recorded fault must not be taken for a stack that wants to grow. */
    private static Predicate<Arrival> faultOf(@Nullable Event event) {
        return arrival ->
                event instanceof Event.Signal signal && arrival.registers().hasSameGeneral(signal.registers());
    }

    /** Goes to the goal, and returns how often the thread arrives at an address, not counting the end of the leg. */
    long countVisits(long pc) {
        BreakpointSite site = traps.add(pc);
        finish();
        return site.visits - (isAtEnd && (site.equals(endSite) || (touch != null && touch.pc() == pc)) ? 1 : 0);
    }

    void finish() {
        Halt halt;
        do {
            halt = next();
        } while (!halt.isGoal);
    }

    Halt next() {
        if (!isStarted && !isStepping) {
            traps.installSites();
        }
        isStarted = true;
        while (true) {
            advance();
            Watchpoint watch = traps.takeHit();
            hits += watch == null ? 0 : 1;
            isAtEnd |= endSite != null && endSite.visits >= replay.visitsLeft;
            // The instruction of a touch belongs to the next leg, and so does a breakpoint on it.
            isAtEnd |= touch != null && touch.hasSamePcAndGeneral(thread.registers());
            boolean isGoal = isAtGoal();
            boolean isBreakpoint = !isAtEnd && breakpoints.contains(replay.pc());
            if (isGoal || isBreakpoint || watch != null || isStepping) {
                return new Halt(isGoal, isBreakpoint, watch);
            }
        }
    }

    private boolean isAtGoal() {
        boolean isReached = isAtEnd;
        if (goal instanceof Move.Steps wanted) {
            isReached = steps == wanted.count();
        } else if (goal instanceof Move.Visits wanted) {
            isReached = traps.add(wanted.pc()).visits == wanted.count();
        } else if (goal instanceof Move.Hits wanted) {
            isReached = hits == wanted.count();
        }
        if (isAtEnd && !isReached) {
            throw new Diverged(
                    replay.pc(), "the program took another way than the last time that this part was replayed");
        }
        return isReached;
    }

    /** Runs to the next stop of any kind, and counts the arrival there. */
    private void advance() {
        Registers registers = thread.registers();
        BreakpointSite here = traps.at(registers.pc());
        InstalledProbe probe = here == null ? null : here.probe();
        steps++;
        if (isStepping || (here != null && probe == null)) {
            settle(stepper.step(registers));
            return;
        }
        traps.sites().forEach(site -> site.beforeRun(process));
        Arrival arrival = stepper.run(
                probe == null ? registers : registers.copy().setPc(probe.probe().continuePc()), false);
        traps.sites().forEach(site -> site.afterRun(process));
        BreakpointSite trapped = traps.trappedAt(arrival);
        if (trapped != null) {
            thread.moveTo(arrival.registers().setPc(trapped.pc), false);
            trapped.visits++;
            return;
        }
        for (BreakpointSite site : traps.sites()) {
            InstalledProbe entered = site.probe();
            if (entered == null || !entered.contains(arrival.registers().pc())) {
                continue;
            }
            if (ArmedTraps.isBreakpointTrap(arrival.stop())) {
                thread.moveTo(arrival.registers().setPc(site.pc), false);
                return;
            }
            arrival = leave(site, entered, arrival);
            break;
        }
        settle(finishInstruction(stepper.leaveTrampoline(arrival)));
    }

    /** The probe's copy of the instruction has faulted, or touched a watchpoint. */
    private Arrival leave(BreakpointSite site, InstalledProbe probe, Arrival inside) {
        Arrival arrival = inside;
        for (int i = 0;
                i < LONGEST_WAY_OUT_OF_PROBE
                        && Stepper.isDone(arrival)
                        && probe.contains(arrival.registers().pc());
                i++) {
            arrival = stepper.run(arrival.registers(), true);
        }
        if (probe.contains(arrival.registers().pc())) {
            arrival.registers().setPc(site.pc);
        }
        return arrival;
    }

    /** A watchpoint can stop a repeated instruction halfway. One that has a site is only ever run by a step. */
    private Arrival finishInstruction(Arrival arrival) {
        long pc = arrival.registers().pc();
        return Stepper.isDone(arrival) && traps.at(pc) == null && stepper.isRepeatedAt(pc)
                ? stepper.step(arrival.registers())
                : arrival;
    }

    private void settle(Arrival arrival) {
        Registers registers = arrival.registers();
        if (traps.liftGuards(arrival.stop())) {
            thread.moveTo(registers, false);
            advance();
            return;
        }
        isAtEnd = !Stepper.isDone(arrival);
        if (ArmedTraps.isBreakpointTrap(arrival.stop())) {
            // The program's own, which the engine has to see happen.
            registers.setPc(Encodings.breakpointBefore(registers.pc()));
        }
        if (arrival.stop() instanceof Stop.Signalled stop && stop.signal() == Signals.SIGSTOP) {
            throw new Diverged(registers.pc(), "the program " + stop.describe());
        }
        thread.moveTo(registers, !(arrival.stop() instanceof Stop.Signalled));
        BreakpointSite site = isAtEnd ? null : traps.at(registers.pc());
        if (site != null) {
            site.visits++;
            traps.noteVisit(site);
        }
    }

    boolean isAtEnd() {
        return isAtEnd;
    }

    /** Of the last halt. */
    Position position() {
        if (isAtEnd) {
            return from.place.end();
        }
        if (isStepping) {
            return from.then(new Move.Steps(steps));
        }
        BreakpointSite site = traps.at(replay.pc());
        if (site == null) {
            return from.then(new Move.Hits(watchpoints, hits, replay.pc()));
        }
        // A debugger steps off a breakpoint each time before it goes on, which must not make the way ever longer.
        boolean isAfterStepOff =
                fromPc != site.pc && !from.moves.isEmpty() && from.lastMove().equals(new Move.Steps(1));
        return (isAfterStepOff ? from.withoutLastMove() : from).then(new Move.Visits(site.pc, site.visits));
    }

    @Override
    public void close() {
        traps.close();
        if (closedPage != null) {
            closedPage.close();
        }
        if (isStarted) {
            replay.arriveAt(position());
            replay.visitsLeft -= endSite == null ? 0 : endSite.visits;
        }
    }
}

package dev.forensics.debug.travel;

import dev.forensics.agent.Abi;
import dev.forensics.replay.engine.TrapHandler;
import dev.forensics.replay.process.SandboxedTracee.Arrival;
import dev.forensics.x86.cpu.Registers;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Plays a run of calls at full speed, inside the process, until a trap is hit. */
final class TrappedCalls implements TrapHandler {
    /** The agent keeps the registers of the last call that it answered at the start of its data. */
    private static final long LAST_RETURN_ADDRESS = Abi.DATA_START + (long) Registers.RIP * Long.BYTES;

    private final PositionedReplay machine;
    private final Traps wanted;
    private final ArmedTraps traps;
    private final Stepper stepper;
    private @Nullable Watchpoint written;
    private boolean isInLeg;

    private TrappedCalls(PositionedReplay machine, Traps wanted, ArmedTraps traps) {
        this.machine = machine;
        this.wanted = wanted;
        this.traps = traps;
        this.stepper = new Stepper(machine.process(), machine.thread(), machine.code(), traps, arrival -> false);
    }

    /** The machine must be at the start or the end of a leg. */
    static @Nullable TrapHit play(PositionedReplay machine, Traps wanted, int mostRecords) {
        try (ArmedTraps traps = new ArmedTraps(machine, wanted.watchpoints())) {
            traps.addBreakpoints(wanted.breakpoints());
            traps.installSites();
            return new TrappedCalls(machine, wanted, traps).play(mostRecords);
        }
    }

    private @Nullable TrapHit play(int mostRecords) {
        RecordPosition first = machine.place();
        long firstPc = machine.pc();
        machine.play(mostRecords, this);
        if (!isInLeg) {
            Watchpoint hit = traps.takeHit();
            return hit == null
                    ? null
                    : new TrapHit(
                            new TravelStop.Watch(
                                    hit.address(),
                                    TravelStop.Cause.EVENT,
                                    machine.process().events()),
                            machine.place().plus(-1).end());
        }
        long legPc = machine.process().memory().readLong(LAST_RETURN_ADDRESS);
        long pc = machine.pc();
        if (written != null) {
            machine.arriveAt(machine.position().then(new Move.Hits(wanted.watchpoints(), 1, pc)));
            return TrapHit.byInstruction(written, machine.position());
        }
        if (pc != (legPc == 0 && machine.place().equals(first) ? firstPc : legPc)) {
            machine.arriveAt(machine.position().then(new Move.Visits(pc, 1)));
        }
        return TrapHit.atBreakpoint(pc, machine.position());
    }

    @Override
    public Verdict examine(Arrival arrival) {
        Registers registers = arrival.registers();
        BreakpointSite trapped = traps.trappedAt(arrival);
        if (trapped != null) {
            registers.set(Registers.RIP, trapped.pc);
            return stopHere();
        }
        if (!traps.isDebugTrap(arrival.stop())) {
            return Verdict.NOT_MINE;
        }
        if (OriginalCode.isAgent(registers.pc()) || machine.code().isTrampoline(registers.pc())) {
            return Verdict.STOP_AFTER_EVENT;
        }
        if (traps.at(registers.pc()) == null && stepper.isRepeatedAt(registers.pc())) {
            Registers after = stepper.step(registers).registers();
            IntStream.range(0, Registers.COUNT).forEach(index -> registers.set(index, after.get(index)));
        }
        written = traps.takeHit();
        return written != null || traps.at(registers.pc()) != null ? stopHere() : Verdict.GO_ON;
    }

    private Verdict stopHere() {
        isInLeg = true;
        return Verdict.STOP_HERE;
    }
}

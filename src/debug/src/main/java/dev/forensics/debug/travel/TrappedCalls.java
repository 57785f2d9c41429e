package dev.forensics.debug.travel;

import dev.forensics.agent.Abi;
import dev.forensics.linux.seccomp.Verdict;
import dev.forensics.replay.engine.RunSpan;
import dev.forensics.replay.engine.TrapHandler;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.SandboxedTracee.Arrival;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.x86.cpu.Registers;
import org.jspecify.annotations.Nullable;

/** Plays a run of calls at full speed, inside the processes, until a trap is hit. */
final class TrappedCalls implements TrapHandler {
    /** The agent keeps the registers with which it last let a thread go on at the start of its data. */
    private static final long LEG_START_ADDRESS = Abi.DATA_START + Registers.PC_AT;

    private final PositionedReplay replay;
    private final Traps wanted;
    private final ArmedTraps traps;
    private @Nullable Watchpoint written;
    private boolean isInLeg;

    private TrappedCalls(PositionedReplay replay, Traps wanted, ArmedTraps traps) {
        this.replay = replay;
        this.wanted = wanted;
        this.traps = traps;
    }

    /** The replay must be at the start or the end of a leg. */
    static @Nullable TrapHit play(PositionedReplay replay, Traps wanted, int mostRecords) {
        try (ArmedTraps traps = new ArmedTraps(replay, wanted.watchpoints())) {
            traps.addBreakpoints(wanted.breakpoints());
            traps.installSites();
            return new TrappedCalls(replay, wanted, traps).play(mostRecords);
        }
    }

    /** Another process's write to that trips none of this one's debug registers. */
    private static boolean watchesSharedMemory(PositionedReplay replay, Traps traps) {
        return traps.watchpoints().stream()
                .flatMap(watched ->
                        replay
                                .process()
                                .space()
                                .within(watched.address(), watched.address() + watched.length())
                                .stream())
                .anyMatch(mapping -> mapping.kind() == Mapping.Kind.SHARED);
    }

    private @Nullable TrapHit play(int mostRecords) {
        replay.play(mostRecords, watchesSharedMemory(replay, wanted) ? RunSpan.PROCESS : RunSpan.GROUP, this);
        if (!isInLeg) {
            Watchpoint hit = traps.takeHit();
            return hit == null
                    ? null
                    : new TrapHit(
                            new TravelStop.Watch(
                                    hit.address(),
                                    TravelStop.Cause.EVENT,
                                    replay.process().events()),
                            replay.place().plus(-1).end());
        }
        long legPc = replay.process().memory().readLong(LEG_START_ADDRESS);
        long pc = replay.pc();
        if (written != null) {
            replay.arriveAt(replay.position().then(new Move.Hits(wanted.watchpoints(), 1, pc)));
            return TrapHit.byInstruction(written, replay.position());
        }
        if (pc != legPc) {
            replay.arriveAt(replay.position().then(new Move.Visits(pc, 1)));
        }
        return TrapHit.atBreakpoint(pc, replay.position());
    }

    @Override
    public Verdict examine(Arrival arrival) {
        Registers registers = arrival.registers();
        BreakpointSite trapped = traps.trappedAt(arrival);
        if (trapped != null) {
            registers.setPc(trapped.pc);
            return stopHere();
        }
        if (!traps.isDebugTrap(arrival.stop())) {
            return Verdict.NOT_MINE;
        }
        if (OriginalCode.isAgent(registers.pc()) || replay.code().isTrampoline(registers.pc())) {
            return Verdict.STOP_AFTER_EVENT;
        }
        ReplayProcess process = replay.process();
        Stepper stepper = new Stepper(process, process.runningThread(), replay.code(), traps, fault -> false);
        if (traps.at(registers.pc()) == null && stepper.isRepeatedAt(registers.pc())) {
            registers.setAll(stepper.step(registers).registers());
        }
        written = traps.takeHit();
        return written != null || traps.at(registers.pc()) != null ? stopHere() : Verdict.GO_ON;
    }

    private Verdict stopHere() {
        isInLeg = true;
        return Verdict.STOP_HERE;
    }
}

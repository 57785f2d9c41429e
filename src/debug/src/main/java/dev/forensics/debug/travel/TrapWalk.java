package dev.forensics.debug.travel;

import dev.forensics.replay.engine.RunSpan;
import dev.forensics.replay.engine.TrapHandler;
import dev.forensics.replay.process.ReplayThread;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventTag;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Takes the traveller forwards from hit to hit. */
final class TrapWalk {
    private static final int SHORTEST_RUN = 16;
    private static final int LONGEST_RUN = 1 << 15;

    private final Traveller traveller;
    private final Traps traps;
    /** Whether a breakpoint or a signal at the present position has been dealt with. */
    private boolean isReported;
    /** Preparing a run costs time even if a trap cuts it short, so runs grow only while none does. */
    private int runLength = SHORTEST_RUN;

    TrapWalk(Traveller traveller, Traps traps, boolean includesStart) {
        this.traveller = traveller;
        this.traps = traps;
        this.isReported = !includesStart;
    }

    /** Null on reaching the limit. */
    @Nullable
    TrapHit next(RecordPosition limit) {
        PositionedReplay replay = traveller.replay();
        while (replay.place().isBefore(limit)) {
            traveller.passBy();
            TrapHit hit = advance(replay, limit);
            isReported =
                    hit != null && !hit.isWriteBy(TravelStop.Cause.EVENT) && !hit.isWriteBy(TravelStop.Cause.ELSEWHERE);
            if (hit != null) {
                runLength = SHORTEST_RUN;
                return hit;
            }
        }
        return null;
    }

    private @Nullable TrapHit advance(PositionedReplay replay, RecordPosition limit) {
        boolean isOwnCall = replay.isAtFedRecord() && replay.tid() != StretchIndex.OTHER;
        boolean isFresh = replay.position().moves.isEmpty() && !isReported;
        if (!traps.isEmpty() && !(isOwnCall && isFresh) && replay.canRun()) {
            return isFresh && traps.breakpoints().contains(replay.pc())
                    ? TrapHit.atBreakpoint(replay.pc(), replay.position())
                    : runLeg(replay);
        }
        Optional<TravelStop.Signal> signal =
                replay.signal().filter(due -> due.fatal() || traps.signals().test(due.number()));
        if (signal.isPresent()
                && (signal.get().fatal() || !(isReported && replay.position().isEnd()))) {
            replay.make(new Move.End());
            return new TrapHit(signal.get(), replay.position());
        }
        int records = Math.min(runLength, replay.recordsBefore(limit));
        runLength = Math.min(LONGEST_RUN, 2 * runLength);
        return isOwnCall && !traps.isEmpty() ? TrappedCalls.play(replay, traps, records) : playRecord(replay, records);
    }

    private @Nullable TrapHit runLeg(PositionedReplay replay) {
        try (Leg leg = new Leg(replay, new Move.End(), traps, Leg.Pace.RUNNING)) {
            Leg.Halt halt = leg.next();
            if (halt.watch() != null) {
                return TrapHit.byInstruction(halt.watch(), leg.position());
            }
            return halt.isBreakpoint() ? TrapHit.atBreakpoint(replay.pc(), leg.position()) : null;
        }
    }

    /** What is written from outside the process trips no debug register. */
    private @Nullable TrapHit playRecord(PositionedReplay replay, int records) {
        int tag = replay.tag();
        if (traps.watchpoints().isEmpty() || tag == EventTag.TIME || tag == EventTag.SWITCH) {
            replay.play(records, traps.isEmpty() ? RunSpan.GROUP : RunSpan.THREAD, TrapHandler.NONE);
            return null;
        }
        Position before = replay.place().end();
        boolean isOwn = tag != 0 && replay.tid() != StretchIndex.OTHER;
        Event.Memory write =
                isOwn && tag == EventTag.MEMORY && replay.event() instanceof Event.Memory memory ? memory : null;
        // What belongs to a call comes before the call's record, and a signal's frame after the signal's.
        boolean isAtCall = replay.process()
                .thread(replay.tid())
                .filter(ReplayThread::isAtCall)
                .isPresent();
        long event = replay.process().events() + (isOwn && isAtCall ? 1 : 0);
        List<byte[]> values = traps.watchpoints().stream()
                .map(watchpoint -> valueOf(replay, watchpoint))
                .toList();
        replay.play(records, TrapHandler.NONE);
        for (int i = 0; i < values.size(); i++) {
            Watchpoint watchpoint = traps.watchpoints().get(i);
            boolean isWritten = write != null
                    && watchpoint.kind() != Watchpoint.Kind.CHANGE
                    && watchpoint.overlaps(write.address(), write.bytes().capacity());
            if (isWritten || !Arrays.equals(values.get(i), valueOf(replay, watchpoint))) {
                return new TrapHit(
                        isOwn
                                ? new TravelStop.Watch(watchpoint.address(), TravelStop.Cause.EVENT, event)
                                : new TravelStop.Watch(watchpoint.address(), TravelStop.Cause.ELSEWHERE, 0),
                        before);
            }
        }
        return null;
    }

    private static byte[] valueOf(PositionedReplay replay, Watchpoint watchpoint) {
        return replay.process().memory().read(watchpoint.address(), watchpoint.length());
    }
}

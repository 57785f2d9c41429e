package dev.forensics.debug.travel;

import dev.forensics.replay.process.ReplayThread;
import java.util.Optional;

/** Running and stepping forwards. */
record ForwardTravel(Traveller traveller, Traps traps) {
    TravelStop run() {
        return walkTo(Optional.empty()).orElse(new TravelStop.EndOfHistory());
    }

    /** Without a place, it goes as far as the recording is exact. Empty on reaching the place. */
    private Optional<TravelStop> walkTo(Optional<RecordPosition> place) {
        Position end = traveller.history.end();
        if (traveller.replay().position().equals(end)) {
            return Optional.of(new TravelStop.EndOfHistory());
        }
        RecordPosition here = traveller.replay().place();
        Optional<RecordPosition> ceiling = traveller.history.ceiling(here.stretch());
        if (ceiling.equals(Optional.of(here))) {
            traveller.seek(new RecordPosition(here.stretch() + 1, 0).start());
            return Optional.of(new TravelStop.Landed());
        }
        TrapHit hit = new TrapWalk(traveller, traps, false)
                .next(place.or(() -> ceiling).orElse(end.isEnd() ? end.place.plus(1) : end.place));
        if (hit != null) {
            return Optional.of(hit.stop());
        }
        return place.isPresent()
                ? Optional.empty()
                : Optional.of(ceiling.isPresent() ? new TravelStop.EndOfExact() : new TravelStop.EndOfHistory());
    }

    /** A step over a call ends when the thread next runs, which may be after other threads have. */
    TravelStop step(int tid) {
        PositionedReplay replay = traveller.replay();
        boolean isAtEvent =
                replay.process().thread(tid).filter(ReplayThread::isAtCall).isPresent()
                        || (replay.tid() == tid && replay.position().isEnd() && !replay.endsUnnoticed());
        if (!isAtEvent) {
            while (replay.tid() != tid || !replay.canRun()) {
                Optional<TravelStop> stop = walkToNextLeg(tid);
                if (stop.isPresent()) {
                    return stop.get();
                }
            }
            try (Leg leg = new Leg(replay, new Move.Steps(1), Traps.watching(traps.watchpoints()), Leg.Pace.STEPPING)) {
                Watchpoint written = leg.next().watch();
                if (written != null) {
                    return TrapHit.byInstruction(written, leg.position()).stop();
                }
                if (!leg.isAtEnd() || replay.endsUnnoticed()) {
                    return new TravelStop.Stepped();
                }
            }
            Optional<TravelStop.Signal> fault = replay.signal();
            if (fault.isPresent()) {
                return fault.get();
            }
        }
        return walkToNextLeg(tid).orElse(new TravelStop.Stepped());
    }

    private Optional<TravelStop> walkToNextLeg(int tid) {
        return walkTo(traveller.history.nextLeg(tid, traveller.replay().place().plus(1)));
    }
}

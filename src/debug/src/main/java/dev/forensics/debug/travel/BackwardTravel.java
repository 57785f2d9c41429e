package dev.forensics.debug.travel;

import dev.forensics.x86.code.Encodings;
import java.util.Optional;

/** Running and stepping backwards. */
final class BackwardTravel {
    private static final int MOST_HITS = 200;
    private static final int FIRST_WINDOW = 4;
    private static final int WINDOW_GROWTH = 8;
    private static final int SMALL_WINDOW = 4096;

    private final Traveller traveller;
    private final History history;
    private final LegSearch legs;
    private final Traps traps;

    BackwardTravel(Traveller traveller, Traps traps) {
        this.traveller = traveller;
        this.history = traveller.history;
        this.legs = new LegSearch(traveller);
        this.traps = traps;
    }

    TravelStop run() {
        Position origin = traveller.replay().position();
        RecordPosition floor = history.floor(origin.place.stretch());
        if (floor.stretch() > 0 && origin.equals(floor.start())) {
            traveller.seek(history.endOf(floor.stretch() - 1).start());
            return new TravelStop.Landed();
        }
        Optional<TrapHit> hit = lastHit(origin, floor.start());
        if (hit.isEmpty()) {
            traveller.seek(floor.start());
        }
        return hit.map(this::goTo)
                .orElse(floor.stretch() > 0 ? new TravelStop.EndOfExact() : new TravelStop.EndOfHistory());
    }

    /** Whether what the thread did before its first leg from here was observed. */
    private boolean wasObservedBefore(int tid, RecordPosition place) {
        int first = history.floor(place.stretch()).stretch();
        return first > 0 && history.stretch(first).threadNames().containsKey(tid);
    }

    /** It stays where it is if the thread has done nothing before. */
    TravelStop step(int tid) {
        PositionedReplay replay = traveller.replay();
        Position origin = replay.position();
        Optional<Position> target = Optional.empty();
        if (replay.isLeg() && replay.tid() == tid) {
            // At a fault, the last instruction of the leg has not changed anything.
            boolean isAtFault = origin.isEnd()
                    && !replay.thread().isAtCall()
                    && replay.endPc().isEmpty();
            target = legs.previous(origin).flatMap(last -> isAtFault ? legs.previous(last) : Optional.of(last));
        }
        for (RecordPosition place = origin.place; target.isEmpty(); ) {
            Optional<RecordPosition> earlier = history.previousLeg(tid, place);
            if (earlier.isEmpty()) {
                traveller.seek(origin);
                return wasObservedBefore(tid, place) ? run() : new TravelStop.EndOfHistory();
            }
            place = earlier.get();
            Optional<TrapHit> between = traps.isEmpty() ? Optional.empty() : lastHit(origin, place.end());
            if (between.isPresent()) {
                return goTo(between.get());
            }
            target = legs.previous(place.end());
        }
        Optional<TrapHit> write = traps.watchpoints().isEmpty() ? Optional.empty() : writeAt(target.get());
        traveller.seek(target.get());
        return write.map(TrapHit::stop).orElse(new TravelStop.Stepped());
    }

    /** What the next instruction does to the watchpoints. */
    private Optional<TrapHit> writeAt(Position position) {
        PositionedReplay replay = traveller.seek(position);
        replay.canRun();
        try (Leg leg = new Leg(replay, new Move.Steps(1), Traps.watching(traps.watchpoints()), Leg.Pace.STEPPING)) {
            return Optional.ofNullable(leg.next().watch())
                    .map(watchpoint -> TrapHit.byInstruction(watchpoint, leg.position()));
        }
    }

    private TravelStop goTo(TrapHit hit) {
        Position target = hit.position();
        if (hit.isWriteBy(TravelStop.Cause.INSTRUCTION)) {
            target = legs.previous(target).orElseThrow();
            // A hit that is seen at a repeated instruction is reported after that, but may be its predecessor's.
            PositionedReplay replay = traveller.seek(target);
            if (Encodings.isRepeated(replay.code().read(replay.pc(), Long.BYTES))
                    && writeAt(target).isEmpty()) {
                target = legs.previous(target).orElse(target);
            }
        }
        traveller.seek(target);
        return hit.stop();
    }

    /** Searches ever larger windows, so that a recent hit is found soon. The floor is the start or the end of a leg. */
    private Optional<TrapHit> lastHit(Position before, Position floor) {
        Optional<TrapHit> hit = legs.lastHit(before, traps);
        RecordPosition to = before.place;
        for (long size = FIRST_WINDOW;
                hit.isEmpty() && floor.place.isBefore(to);
                size = Math.min(Integer.MAX_VALUE, size * WINDOW_GROWTH)) {
            if (to.record() == 0) {
                int stretch = to.stretch() - 1;
                to = new RecordPosition(
                        stretch, history.index(stretch).length() + (history.isContinued(stretch) ? 0 : 1));
                // Getting near the end of a stretch costs as much as searching all of it.
                size = size > SMALL_WINDOW ? Integer.MAX_VALUE : size;
            }
            RecordPosition from = to.plus((int) -Math.min(size, to.record()));
            hit = lastHit(floor.place.isBefore(from) ? from.start() : floor, to);
            to = from;
        }
        return hit;
    }

    private Optional<TrapHit> lastHit(Position from, RecordPosition to) {
        traveller.seek(from);
        TrapWalk walk = new TrapWalk(traveller, traps, true);
        TrapHit last = null;
        for (int hits = 0; hits < MOST_HITS; hits++) {
            TrapHit hit = walk.next(to);
            if (hit == null) {
                return Optional.ofNullable(last);
            }
            last = hit;
        }
        int records = to.record() - from.place.record();
        if (records == 1) {
            return lastHit(from.place.end(), to).or(() -> legs.lastHit(from.place.end(), traps));
        }
        RecordPosition middle = to.plus(-Math.max(1, records / 4));
        return lastHit(middle.start(), to).or(() -> lastHit(from, middle));
    }
}

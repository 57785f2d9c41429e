package dev.forensics.debug.travel;

import java.util.Optional;

/** Looks backwards inside one leg. */
record LegSearch(Traveller traveller) {
    private static final int MOST_HITS = 100;
    private static final int FIRST_STEPS = 256;
    private static final int MOST_STEPS = 4096;

    /** Before the last instruction that led to a position. Empty at the start of the leg. */
    Optional<Position> previous(Position position) {
        if (position.moves.isEmpty()) {
            return Optional.empty();
        }
        Position from = position.withoutLastMove();
        Move move = withoutWatchpoints(from, position.lastMove());
        if (move instanceof Move.Steps steps) {
            return Optional.of(from.then(new Move.Steps(steps.count() - 1)));
        }
        if (move instanceof Move.Visits visits && visits.count() > 1) {
            return stepUpTo(
                    from.then(new Move.Visits(visits.pc(), visits.count() - 1)), new Move.Visits(visits.pc(), 1));
        }
        return stepUpTo(from, move);
    }

    /**
     * The goal means the same from anywhere on the way. When stepping takes too long, the thread is probably in a loop or
     * a much-used function, so it skips to its last visit of the address where it stands.
     */
    private Optional<Position> stepUpTo(Position start, Move goal) {
        Position from = start;
        for (int budget = FIRST_STEPS; ; ) {
            PositionedReplay replay = traveller.seek(from);
            if (!replay.canRun()) {
                return Optional.empty();
            }
            traveller.remember();
            try (Leg leg = new Leg(replay, goal, Traps.NONE, Leg.Pace.STEPPING)) {
                for (int steps = 0; steps < budget; steps++) {
                    if (leg.next().isGoal()) {
                        return Optional.of(from.then(new Move.Steps(steps)));
                    }
                }
            }
            from = replay.position();
            long pc = replay.pc();
            long visits = count(from, goal, pc);
            from = visits == 0 ? from : from.then(new Move.Visits(pc, visits));
            budget = visits == 0 ? Math.min(MOST_STEPS, 2 * budget) : budget;
        }
    }

    private long count(Position from, Move goal, long pc) {
        PositionedReplay replay = traveller.seek(from);
        traveller.passBy();
        traveller.remember();
        replay.canRun();
        try (Leg leg = new Leg(replay, goal, Traps.NONE, Leg.Pace.RUNNING)) {
            return leg.countVisits(pc);
        }
    }

    /** The same move in a form that leaves the debug registers free, and that can be split. */
    private Move withoutWatchpoints(Position from, Move move) {
        if (!(move instanceof Move.Hits hits)) {
            return move;
        }
        return new Move.Visits(hits.pc(), count(from, hits, hits.pc()));
    }

    /** The last hit between the start of a leg and a position in it. */
    Optional<TrapHit> lastHit(Position before, Traps traps) {
        Optional<TrapHit> hit = Optional.empty();
        for (Position to = before;
                hit.isEmpty() && !to.moves.isEmpty() && !traps.isEmpty();
                to = to.withoutLastMove()) {
            hit = lastHit(to.withoutLastMove(), withoutWatchpoints(to.withoutLastMove(), to.lastMove()), traps);
        }
        return hit;
    }

    private Optional<TrapHit> lastHit(Position from, Move move, Traps traps) {
        PositionedReplay replay = traveller.seek(from);
        traveller.passBy();
        if (!replay.canRun()) {
            return Optional.empty();
        }
        TrapHit last = traps.breakpoints().contains(replay.pc()) ? TrapHit.atBreakpoint(replay.pc(), from) : null;
        try (Leg leg = new Leg(replay, move, traps, Leg.Pace.RUNNING)) {
            for (int halts = 0; halts < MOST_HITS || move instanceof Move.Steps; halts++) {
                Leg.Halt halt = leg.next();
                last = halt.watch() == null ? last : TrapHit.byInstruction(halt.watch(), leg.position());
                if (halt.isGoal()) {
                    return Optional.ofNullable(last);
                }
                last = halt.isBreakpoint() ? TrapHit.atBreakpoint(replay.pc(), leg.position()) : last;
            }
        }
        Move head;
        Move tail;
        if (move instanceof Move.Visits visits && visits.count() > 1) {
            long later = Math.max(1, visits.count() / 4);
            head = new Move.Visits(visits.pc(), visits.count() - later);
            tail = new Move.Visits(visits.pc(), later);
        } else {
            long busy = replay.pc();
            head = new Move.Visits(busy, count(from, move, busy));
            tail = move;
        }
        return lastHit(from.then(head), tail, traps).or(() -> lastHit(from, head, traps));
    }
}

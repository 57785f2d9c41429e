package dev.forensics.debug.travel;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** A moment of one {@link Timeline}, to come back to. One moment may have several positions that are not equal. */
public final class Position {
    final RecordPosition place;
    final List<Move> moves;

    Position(RecordPosition place, List<Move> moves) {
        this.place = place;
        this.moves = List.copyOf(moves);
    }

    /** If so, only one thread runs between the two. */
    public boolean isInSameLegAs(Position other) {
        return place.equals(other.place);
    }

    boolean isEnd() {
        return moves.contains(new Move.End());
    }

    Move lastMove() {
        return moves.get(moves.size() - 1);
    }

    Position withoutLastMove() {
        return new Position(place, moves.subList(0, moves.size() - 1));
    }

    Position then(Move move) {
        if (move.equals(new Move.End())) {
            return place.end();
        }
        if (move.equals(new Move.Steps(0))) {
            return this;
        }
        Optional<Move> merged = moves.isEmpty() ? Optional.empty() : lastMove().plus(move);
        List<Move> longer = new ArrayList<>(merged.isPresent() ? withoutLastMove().moves : moves);
        longer.add(merged.orElse(move));
        return new Position(place, longer);
    }

    /** The moves that lead here from a position in the same leg, if that is known to be no later. */
    Optional<List<Move>> movesFrom(Position earlier) {
        int shared = earlier.moves.size();
        if (shared <= moves.size() && moves.subList(0, shared).equals(earlier.moves)) {
            return Optional.of(moves.subList(shared, moves.size()));
        }
        if (isEnd()) {
            return Optional.of(moves);
        }
        if (shared > moves.size() || !moves.subList(0, shared - 1).equals(earlier.withoutLastMove().moves)) {
            return Optional.empty();
        }
        return moves.get(shared - 1)
                .minus(earlier.lastMove())
                .map(rest -> Stream.concat(Stream.of(rest), moves.stream().skip(shared))
                        .toList());
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Position position && place.equals(position.place) && moves.equals(position.moves);
    }

    @Override
    public int hashCode() {
        return Objects.hash(place, moves);
    }

    @Override
    public String toString() {
        return place + " " + moves;
    }
}

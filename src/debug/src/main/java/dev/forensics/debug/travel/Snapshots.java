package dev.forensics.debug.travel;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** Copies of the replay at earlier positions. When there are too many, the one that was used longest ago goes. */
final class Snapshots implements AutoCloseable {
    private static final int MOST = 40;

    private final Map<Position, PositionedReplay> replays = new LinkedHashMap<>(MOST, 1, true);

    void keep(PositionedReplay replay) {
        if (replays.get(replay.position()) == null) {
            replays.put(replay.position(), replay.copy());
        }
        if (replays.size() > MOST) {
            Iterator<PositionedReplay> oldest = replays.values().iterator();
            oldest.next().close();
            oldest.remove();
        }
    }

    static boolean leadsTo(Position from, Position target) {
        return from.place.equals(target.place) ? target.movesFrom(from).isPresent() : from.place.isBefore(target.place);
    }

    /** Of two positions that lead to the same target, whether the first is known to be nearer to it. */
    static boolean isNearer(Position first, Position second) {
        return !first.equals(second) && leadsTo(second, first);
    }

    /** The nearest from which a target can be reached, in the target's stretch. */
    Optional<PositionedReplay> nearest(Position target) {
        return replays.keySet().stream()
                .filter(position -> position.place.stretch() == target.place.stretch() && leadsTo(position, target))
                .reduce((best, other) -> isNearer(other, best) ? other : best)
                .map(replays::get);
    }

    @Override
    public void close() {
        replays.values().forEach(PositionedReplay::close);
        replays.clear();
    }
}

package dev.forensics.debug.travel;

import java.util.List;
import java.util.Optional;

/** A way forward inside a leg. What it counts comes strictly after its start. */
sealed interface Move {

    record Steps(long count) implements Move {}

    record Visits(long pc, long count) implements Move {}

    /** Hits of watchpoints, the last of which leaves the thread at {@code pc}. */
    record Hits(List<Watchpoint> watchpoints, long count, long pc) implements Move {}

    /** Up to the record, which has not yet taken effect. */
    record End() implements Move {}

    /** This move and then another as a single one, if they are of a kind. */
    default Optional<Move> plus(Move next) {
        if (this instanceof Steps first && next instanceof Steps second) {
            return Optional.of(new Steps(first.count + second.count));
        }
        if (this instanceof Visits first && next instanceof Visits second && first.pc == second.pc) {
            return Optional.of(new Visits(first.pc, first.count + second.count));
        }
        return Optional.empty();
    }

    /** What is left of this move after another, if that is a beginning of it. */
    default Optional<Move> minus(Move done) {
        if (this instanceof Steps whole && done instanceof Steps part && part.count < whole.count) {
            return Optional.of(new Steps(whole.count - part.count));
        }
        if (this instanceof Visits whole
                && done instanceof Visits part
                && whole.pc == part.pc
                && part.count < whole.count) {
            return Optional.of(new Visits(whole.pc, whole.count - part.count));
        }
        return Optional.empty();
    }
}

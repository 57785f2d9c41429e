package dev.forensics.report.process;

import dev.forensics.trace.checkpoint.ThreadImage;
import java.util.Optional;
import java.util.function.BiFunction;

/** Who took a lock that notes no owner, as far as a replay shows it. */
public interface LockHistory {
    LockHistory NONE = (lock, heldBits, who) -> Optional.empty();

    /**
     * Who last took a lock.
     *
     * @param lock four bytes, in which some of {@code heldBits} are set while it is held
     * @param who names the thread, or what it runs, as it is about to take the lock
     */
    Optional<Long> takerOf(long lock, int heldBits, BiFunction<ProcessView, ThreadImage, Long> who);
}

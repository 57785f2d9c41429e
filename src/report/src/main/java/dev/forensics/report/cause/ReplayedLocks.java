package dev.forensics.report.cause;

import dev.forensics.debug.travel.Position;
import dev.forensics.report.process.LockHistory;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.dataflow.ValueLocation;
import java.util.Optional;
import java.util.function.BiFunction;

/** Goes back through the writes to a lock until it is free, and then returns to the present. */
public final class ReplayedLocks implements LockHistory {
    /** A search may replay the whole stretch. */
    private static final int MOST_LOCKS = 8;

    /** Each waiter writes to the lock too. */
    private static final int MOST_WRITES = 200;

    private final CrashScene scene;
    private final Detours detours;
    private int searches;

    public ReplayedLocks(CrashScene scene, Detours detours) {
        this.detours = detours;
        this.scene = scene;
    }

    @Override
    public Optional<Long> takerOf(long lock, int heldBits, BiFunction<ProcessView, ThreadImage, Long> who) {
        if (scene.isObserved() || (scene.readLong(lock) & heldBits) == 0 || ++searches > MOST_LOCKS) {
            return Optional.empty();
        }
        Position present = scene.position();
        try {
            return detours.search(
                    "a lock's holder",
                    () -> backToTaking(lock, heldBits)
                            ? Optional.of(who.apply(scene.view(), scene.thread(scene.currentTid())))
                            : Optional.empty());
        } finally {
            scene.seek(present);
        }
    }

    private boolean backToTaking(long lock, int heldBits) {
        ValueLocation.InMemory word = new ValueLocation.InMemory(lock, Integer.BYTES);
        for (int i = 0;
                i < MOST_WRITES && scene.hasTime() && scene.backToWrite(word).isPresent();
                i++) {
            if ((scene.readLong(lock) & heldBits) == 0) {
                return true;
            }
        }
        return false;
    }
}

package dev.forensics.record.checkpoint;

import dev.forensics.record.ring.RingWriter;
import java.util.function.BooleanSupplier;

/**
 * How fast pages go to the ring while a group runs. Events go first, but pages get a share: without checkpoints, a flood
 * of events could never be evicted.
 */
final class CopyPace {
    static final long BATCH_BYTES = 1 << 20;

    private static final int MOST_BATCHES = 8;
    /** Agents wait this long for an answer. */
    private static final long STEP_NS = 500_000;

    private final RingWriter writer;
    private long finishedBytesAtLastStep;

    CopyPace(RingWriter writer) {
        this.writer = writer;
    }

    private long earnedBatches() {
        return (writer.finishedBytes() - finishedBytesAtLastStep) / 2 / BATCH_BYTES;
    }

    boolean mustWait() {
        return writer.isBusy() && earnedBatches() == 0;
    }

    /** {@code copyBatch} is false when it has nothing to copy, and so is this if that was so from the start. */
    boolean step(BooleanSupplier copyBatch) {
        long startNs = System.nanoTime();
        long earned = writer.isBusy() ? Math.min(earnedBatches(), MOST_BATCHES) : 0;
        finishedBytesAtLastStep = writer.finishedBytes();
        int batches = 0;
        while (copyBatch.getAsBoolean()) {
            if (++batches >= earned && (writer.isBusy() || System.nanoTime() - startNs > STEP_NS)) {
                break;
            }
        }
        return batches > 0;
    }
}

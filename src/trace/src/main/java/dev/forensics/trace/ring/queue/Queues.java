package dev.forensics.trace.ring.queue;

import java.nio.file.Path;
import net.openhft.chronicle.core.Jvm;
import net.openhft.chronicle.queue.RollCycles;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueue;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueueBuilder;

/**
 * Opens Chronicle queues that are silent and never roll.
 *
 * <p>Chronicle's manual has one queue that rolls by the clock, and old files deleted as they are released. A ring has a
 * queue for each segment instead, with a clock that stands still, for three reasons. A segment ends at a checkpoint, which
 * a gap or the ring's size may bring on at any time, while a roll cycle is fixed. Groups reach their checkpoints one by
 * one, so two segments are written at once, while a queue takes appends only in its newest cycle. And a segment must leave
 * the disk as soon as it is folded, whatever the wall clock does. So each queue has one cycle, and is deleted as a
 * directory once it is closed. Queues are only read in order, which is why their index is small and sparse.
 *
 * <p>Frames are cut into fragments, because a document must fit in a quarter of a block. Each is one document:
 *
 * <pre>
 * frame length (4) | offset in the frame (4) | up to 128 KiB of the frame
 * </pre>
 */
public final class Queues {
    public static final int FRAGMENT_BYTES = 128 << 10;
    public static final String DATA_SUFFIX = ".cq4";

    private static final int BLOCK_BYTES = 1 << 20;
    private static final long FIXED_TIME_MS = 86_400_000;

    static {
        System.setProperty("chronicle.analytics.disable", "true");
        System.setProperty("chronicle.announcer.disable", "true");
        System.setProperty("chronicle.disk.monitor.disable", "true");
        // Chronicle would load system properties from a file of this name in the working directory.
        System.getProperties().putIfAbsent("system.properties", "/dev/null");
        System.getProperties().putIfAbsent("slf4j.internal.verbosity", "ERROR");
        Jvm.setResourceTracing(false);
        // What matters arrives as an exception; the rest is advice on latency.
        Jvm.setExceptionHandlers(null, null, null, null);
    }

    private Queues() {}

    static SingleChronicleQueue open(Path directory, boolean readOnly) {
        return SingleChronicleQueueBuilder.binary(directory)
                .rollCycle(RollCycles.FAST_DAILY)
                .timeProvider(() -> FIXED_TIME_MS)
                .blockSize(BLOCK_BYTES)
                .indexCount(256)
                .indexSpacing(64)
                .readOnly(readOnly)
                .build();
    }
}

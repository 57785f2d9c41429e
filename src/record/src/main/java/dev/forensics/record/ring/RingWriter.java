package dev.forensics.record.ring;

import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.manifest.Note;
import dev.forensics.trace.ring.Ring;
import dev.forensics.trace.ring.RingLimits;
import dev.forensics.trace.ring.RingSnapshot;
import dev.forensics.trace.ring.RingUsage;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The thread that owns a service's ring, so that compression and a slow disk never keep a waiting agent from its answer.
 * After a failed write it drops everything until {@link #recover}: what follows a hole would be worse than nothing.
 */
public final class RingWriter implements AutoCloseable {
    private static final long SLACK_BYTES = 3 << 20;
    private static final long STALL_MS = 100;
    private static final long LONGEST_STALL_MS = 2000;

    private final ExecutorService thread;
    private final CompletableFuture<Ring> ring;
    private final QueueBudget.Share share = QueueBudget.OF_THIS_HEAP.new Share();
    private final AtomicLong finishedBytes = new AtomicLong();
    private final DroppedNotes dropped = new DroppedNotes();
    private volatile @Nullable String failure;
    private volatile boolean isOverBudget;
    private volatile boolean isStalled;
    private final boolean waitsForDisk;

    /** Opening takes a second the first time, and goes on in the background. */
    public RingWriter(String service, Path directory, RingLimits limits, boolean waitsForDisk) {
        this.waitsForDisk = waitsForDisk;
        thread = Executors.newSingleThreadExecutor(task -> {
            Thread writer = new Thread(task, "ring " + service);
            writer.setDaemon(true);
            return writer;
        });
        ring = CompletableFuture.supplyAsync(() -> Ring.open(directory, limits), thread);
    }

    /** Waits while the queue is full. Unless it waits for the disk, a queue that stays full is a failed write. */
    public void submit(int bytes, Consumer<Ring> write) {
        submit(bytes, write, () -> {});
    }

    /** {@code cleanUp} runs whether the write happens or not. */
    public void submit(int bytes, Consumer<Ring> write, Runnable cleanUp) {
        if (!awaitRoom(bytes)) {
            cleanUp.run();
            return;
        }
        try {
            thread.execute(() -> perform(bytes, write, cleanUp));
        } catch (RuntimeException | Error e) {
            fail(e);
            finish(bytes, cleanUp);
        }
    }

    private void perform(int bytes, Consumer<Ring> write, Runnable cleanUp) {
        try {
            if (failure == null) {
                write.accept(ring.join());
                isOverBudget = ring.join().overBudget();
            }
        } catch (RuntimeException | Error e) {
            fail(e);
        } finally {
            finish(bytes, cleanUp);
        }
    }

    private void fail(Throwable cause) {
        try {
            failure = Futures.reason(cause);
            Futures.logIfInternal(cause);
        } catch (OutOfMemoryError e) {
            failure = Futures.OUT_OF_MEMORY;
        }
    }

    private void finish(int bytes, Runnable cleanUp) {
        finishedBytes.addAndGet(bytes);
        share.giveBack(bytes);
        cleanUp.run();
    }

    private boolean awaitRoom(int bytes) {
        try {
            for (long waitedMs = 0; failure == null; waitedMs += STALL_MS) {
                if (share.take(bytes, STALL_MS)) {
                    return true;
                }
                isStalled = !waitsForDisk;
                if (isStalled && waitedMs >= LONGEST_STALL_MS && ring.isDone()) {
                    failure = "the disk is too slow for the recording. Put data-dir on a faster one.";
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            failure = "the recorder was interrupted.";
        } finally {
            isStalled = false;
        }
        return false;
    }

    /** Whether the recorder has been waiting for room, and so answers nobody. */
    public boolean isStalled() {
        return isStalled;
    }

    /** Whether this much can be submitted without a long wait. */
    public boolean canTake(long bytes) {
        return waitsForDisk || bytes <= share.room() + SLACK_BYTES;
    }

    /** Whether this much can be submitted with no wait, and leave room for what must be. */
    public boolean canTakeAtOnce(long bytes) {
        return bytes + SLACK_BYTES <= share.room() || isIdle();
    }

    public boolean isIdle() {
        return share.held() == 0;
    }

    public void note(int segment, Note note) {
        AtomicBoolean isWritten = new AtomicBoolean();
        submit(
                0,
                open -> {
                    open.append(segment, ChunkKind.NOTE, 0, note.encode());
                    isWritten.set(true);
                },
                () -> {
                    if (!isWritten.get()) {
                        dropped.add(note);
                    }
                });
    }

    /** Tries again with what an incident cannot do without. */
    void repeatDroppedNotes(int segment) {
        dropped.take().forEach(note -> note(segment, note));
    }

    /** Whether work that can wait should leave the queue to work that cannot. */
    public boolean isBusy() {
        return share.held() > share.room() / 3;
    }

    /** How much has left the queue so far. */
    public long finishedBytes() {
        return finishedBytes.get();
    }

    public boolean isOverBudget() {
        return isOverBudget;
    }

    public @Nullable String failure() {
        return failure;
    }

    /** Accepts writes again, once those that were queued have been dropped. */
    public void recover(boolean clears) {
        Futures.await(query(open -> {
            if (clears) {
                open.clear();
            }
            failure = null;
            return true;
        }));
    }

    /** Runs after every write that was submitted before. */
    public <T> CompletableFuture<T> query(Function<Ring, T> question) {
        return CompletableFuture.supplyAsync(() -> question.apply(ring.join()), thread);
    }

    /** The ring as it is, and the encoded notes that belong at its end but could not be written. */
    public record Contents(RingSnapshot ring, List<byte[]> droppedNotes) {}

    public CompletableFuture<Contents> snapshot() {
        return query(open -> new Contents(open.snapshot(), dropped.encoded()));
    }

    public RingUsage usage() {
        return ring.isDone() && !ring.isCompletedExceptionally() ? ring.join().usage() : RingUsage.EMPTY;
    }

    @Override
    public void close() {
        try {
            Futures.await(query(open -> {
                open.close();
                return true;
            }));
        } catch (ForensicsException neverOpened) {
            // Every write has already reported it.
        } finally {
            thread.shutdown();
        }
    }
}

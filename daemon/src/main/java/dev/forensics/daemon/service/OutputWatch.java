package dev.forensics.daemon.service;

import dev.forensics.daemon.config.OutputPattern;
import dev.forensics.daemon.host.Background;
import dev.forensics.daemon.host.CoalescedTask;
import dev.forensics.record.api.OutputPiece;
import dev.forensics.trace.manifest.Manifest.Trigger;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Takes a service's output from the recorder's thread, which never waits for it, and searches it on another. */
final class OutputWatch {
    private static final long MOST_QUEUED_BYTES = 8 << 20;
    private static final int BYTES_AROUND_TEXT = 100;
    private static final long LONGEST_TURN_NS = 200_000_000;

    private final OutputMatcher matcher;
    private final Runnable onFirstMatch;
    private final Queue<OutputPiece> queue = new ConcurrentLinkedQueue<>();
    private final AtomicLong queuedBytes = new AtomicLong();
    private final Runnable searchSoon = new CoalescedTask(() -> locked(this::search));
    /** Fair, so that a seal gets its turn during a flood. */
    private final Lock lock = new ReentrantLock(true);

    private boolean hasAnnounced;
    private boolean isWaitingForLine;

    /** {@code onFirstMatch} must return at once. It is not called again before {@link #takeMatches} is. */
    OutputWatch(List<OutputPattern> patterns, Runnable onFirstMatch) {
        this.matcher = new OutputMatcher(patterns);
        this.onFirstMatch = onFirstMatch;
    }

    /** False if the search is so far behind that this is dropped. */
    boolean offer(List<OutputPiece> pieces) {
        if (queuedBytes.get() > MOST_QUEUED_BYTES) {
            return false;
        }
        queuedBytes.addAndGet(pieces.stream().mapToLong(OutputWatch::sizeOf).sum());
        queue.addAll(pieces);
        searchSoon.run();
        return true;
    }

    private static long sizeOf(OutputPiece piece) {
        return (long) BYTES_AROUND_TEXT + piece.text().length;
    }

    private void locked(Runnable work) {
        lock.lock();
        try {
            work.run();
        } finally {
            lock.unlock();
        }
    }

    private void search() {
        long startNs = System.nanoTime();
        for (OutputPiece piece; (piece = queue.poll()) != null; ) {
            queuedBytes.addAndGet(-sizeOf(piece));
            long nowNs = System.nanoTime();
            matcher.add(piece, nowNs);
            if (nowNs - startNs > LONGEST_TURN_NS) {
                searchSoon.run();
                break;
            }
        }
        if (matcher.search(System.nanoTime()) && !isWaitingForLine) {
            isWaitingForLine = true;
            Background.after(OutputMatcher.LINE_PATIENCE, () -> locked(this::searchAfterWait));
        }
        if (matcher.hasMatches() && !hasAnnounced) {
            hasAnnounced = true;
            onFirstMatch.run();
        }
    }

    private void searchAfterWait() {
        isWaitingForLine = false;
        search();
    }

    /** The first of each kind, with all that has been offered after it. */
    List<Trigger> takeMatches() {
        List<Trigger> taken = new ArrayList<>();
        locked(() -> {
            search();
            hasAnnounced = false;
            taken.addAll(matcher.takeMatches());
        });
        return taken;
    }
}

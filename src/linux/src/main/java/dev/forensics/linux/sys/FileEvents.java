package dev.forensics.linux.sys;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * What inotify tells of one file. It does not say who opened a file, nor for what, until the file is closed again. So opens
 * are counted until something explains them. All watches share one instance, since a user may have only 128. Thread-safe.
 */
public final class FileEvents implements AutoCloseable {
    private static final long DRAIN_INTERVAL_NS = 20_000_000;
    /** Fewer than fill one read, so the queue was empty then. A busy file must not keep its reader here. */
    private static final int FEW_CHANGES = 512;

    private static final Object LOCK = new Object();
    private static final Map<Integer, List<FileEvents>> BY_WATCH = new HashMap<>();
    private static final Map<Long, List<FileEvents>> BY_INODE = new HashMap<>();
    private static @Nullable Inotify queue;

    private final int watch;
    private final FileStatus file;
    private long opens;
    private int unexplainedOpens;
    private int ownReaders;
    private boolean wasModified;
    private boolean hasWriterLeft;
    private boolean mayVisitorHaveLeft;
    private boolean isIncomplete;
    private boolean isGone;

    /**
     * What has happened since the last look.
     *
     * @param opens counts all so far
     * @param hadWritingVisitor a writer has closed the file after an open that nothing explains, or events were lost
     */
    public record News(
            long opens,
            boolean hasUnexplainedOpen,
            boolean wasModified,
            boolean hasWriterLeft,
            boolean hadWritingVisitor) {}

    private FileEvents(int watch, FileStatus file) {
        this.watch = watch;
        this.file = file;
    }

    /** Empty if the kernel has no watch to spare. The watch does not keep the file from being deleted. */
    public static Optional<FileEvents> of(Descriptor file) {
        Optional<FileStatus> status = file.status();
        synchronized (LOCK) {
            Inotify instance = queue != null ? queue : start();
            if (instance == null || status.isEmpty()) {
                return Optional.empty();
            }
            drain();
            int watch = instance.watch(
                    file.path(),
                    Inotify.MODIFIED | Inotify.OPENED | Inotify.CLOSED_BY_READER | Inotify.CLOSED_BY_WRITER);
            if (watch < 0) {
                return Optional.empty();
            }
            FileEvents events = new FileEvents(watch, status.get());
            BY_WATCH.computeIfAbsent(events.watch, unused -> new ArrayList<>()).add(events);
            BY_INODE.computeIfAbsent(events.file.inode(), unused -> new ArrayList<>())
                    .add(events);
            return Optional.of(events);
        }
    }

    /** The thread keeps one busy file, at which nobody looks, from filling the queue. */
    private static @Nullable Inotify start() {
        Inotify instance = Inotify.tryOpen().orElse(null);
        if (instance != null) {
            Thread thread = new Thread(
                    () -> {
                        while (instance.descriptor().awaitReadable(-1)) {
                            synchronized (LOCK) {
                                drain();
                            }
                            LockSupport.parkNanos(DRAIN_INTERVAL_NS);
                        }
                    },
                    "forensics-file-events");
            thread.setDaemon(true);
            thread.start();
        }
        queue = instance;
        return instance;
    }

    private static void drain() {
        for (List<Inotify.Change> changes; queue != null && !(changes = queue.read()).isEmpty(); ) {
            for (Inotify.Change change : changes) {
                if ((change.mask() & Inotify.OVERFLOWED) != 0) {
                    BY_WATCH.values().forEach(all -> all.forEach(events -> events.isIncomplete = true));
                }
                BY_WATCH.getOrDefault(change.watch(), List.of()).forEach(events -> events.note(change.mask()));
            }
            if (changes.size() < FEW_CHANGES) {
                return;
            }
        }
    }

    private void note(int mask) {
        wasModified |= (mask & Inotify.MODIFIED) != 0;
        isGone |= (mask & Inotify.WATCH_ENDED) != 0;
        if ((mask & Inotify.OPENED) != 0) {
            opens++;
            unexplainedOpens++;
        } else if ((mask & Inotify.CLOSED_BY_WRITER) != 0) {
            hasWriterLeft = true;
            mayVisitorHaveLeft |= unexplainedOpens > 0;
        } else if ((mask & Inotify.CLOSED_BY_READER) != 0 && ownReaders > 0) {
            ownReaders--;
        } else if ((mask & Inotify.CLOSED_BY_READER) != 0) {
            dropOpen();
        }
    }

    private void dropOpen() {
        unexplainedOpens = Math.max(0, unexplainedOpens - 1);
        mayVisitorHaveLeft &= unexplainedOpens > 0;
    }

    /** This process has just opened a file for reading, which may be a watched one. */
    public static void noteOwnReader(FileStatus opened) {
        synchronized (LOCK) {
            for (FileEvents events : BY_INODE.getOrDefault(opened.inode(), List.of())) {
                if (events.file.device() == opened.device()) {
                    events.explainOneOpen();
                    events.ownReaders++;
                }
            }
        }
    }

    public void explainOneOpen() {
        synchronized (LOCK) {
            drain();
            dropOpen();
        }
    }

    /** Has no effect if there have been more than {@code opensSoFar}. */
    public void explainAllOpens(long opensSoFar) {
        synchronized (LOCK) {
            if (opens == opensSoFar && !mayVisitorHaveLeft) {
                unexplainedOpens = 0;
            }
        }
    }

    public void explainModifications() {
        synchronized (LOCK) {
            drain();
            wasModified = false;
        }
    }

    public News take() {
        synchronized (LOCK) {
            drain();
            News news = new News(
                    opens,
                    unexplainedOpens > 0 || isIncomplete,
                    wasModified,
                    hasWriterLeft,
                    mayVisitorHaveLeft || isIncomplete);
            wasModified = hasWriterLeft = mayVisitorHaveLeft = isIncomplete = false;
            return news;
        }
    }

    /** Whether the file no longer exists, so that another may have its number. */
    public boolean isGone() {
        synchronized (LOCK) {
            drain();
            return isGone;
        }
    }

    @Override
    public void close() {
        synchronized (LOCK) {
            BY_INODE.computeIfPresent(file.inode(), (inode, all) -> without(all));
            if (BY_WATCH.computeIfPresent(watch, (number, all) -> without(all)) == null && queue != null && !isGone) {
                queue.forget(watch);
            }
        }
    }

    private @Nullable List<FileEvents> without(List<FileEvents> all) {
        all.remove(this);
        return all.isEmpty() ? null : all;
    }
}

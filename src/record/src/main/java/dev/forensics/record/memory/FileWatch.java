package dev.forensics.record.memory;

import dev.forensics.linux.proc.FileWriters;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.FileEvents;
import dev.forensics.linux.sys.FileStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether anything but the service's reported writes has changed a mapped file.
 *
 * <p>For most files stat tells: even a write through a mapping sets the time of modification, if its page was clean. That fails
 * where pages may be dirty already, where they are never clean, as in tmpfs, and where the service's own writes set that
 * time. So /proc is searched for writers of such a file, and inotify says when somebody else may have come.
 */
public final class FileWatch implements AutoCloseable {
    /** The kernel writes a page back after 35 s by default. */
    private static final Duration LONGEST_DIRTY = Duration.ofMinutes(5);

    private final MapsEntry listed;
    private final boolean isCode;
    private FileStatus seen;
    private @Nullable MappedFile held;
    private @Nullable FileEvents events;
    private @Nullable WriterSearch search;
    private long opensBeforeSearch;
    private boolean hasBeenSearched;
    private boolean isWrittenThroughMapping;
    private List<Integer> writers = List.of();
    private Count count = new Count(0, 0);
    private long lookedNs = System.nanoTime();

    /** What a look needs to know about the service. */
    public interface Insiders {
        boolean includes(int pid);

        /** Whether a write to that file has been made whose report is yet to be served. It may wait a little. */
        boolean areReportingWriteTo(long inode);

        /** Agents and plans know a file by its times, which may not show its change. */
        void forgetKnownMappings();
    }

    /**
     * How often the file was found changed.
     *
     * @param suspicions a writer left before the first search could find it, and may have been the service itself
     */
    public record Count(long changes, long suspicions) {}

    FileWatch(MapsEntry listed, FileStatus status, boolean isCode) {
        this.listed = listed;
        this.seen = status;
        this.isCode = isCode;
    }

    public String name() {
        return listed.name();
    }

    public long inode() {
        return listed.inode();
    }

    public boolean isCode() {
        return isCode;
    }

    public Count count() {
        return count;
    }

    public boolean isShownBy(MapsEntry entry) {
        return entry.inode() == listed.inode() && entry.device() == listed.device();
    }

    /** For a file that the service only reads through this mapping. */
    void followCopy(MappedFile file, boolean isShared) {
        if (!file.equals(held)) {
            if (isShared && !isCode) {
                // A copy from before the watch may lack a write that has set no time.
                file.forgetCopies();
            }
            held = file;
            seen = file.descriptor().status().orElse(seen);
        }
        if (isShared && !isCode && !hasBeenSearched && search == null) {
            if (file.descriptor().isInMemory()) {
                listen(file.descriptor());
            } else if (Instant.EPOCH
                    .plusNanos(seen.modifiedNs())
                    .isAfter(Instant.now().minus(LONGEST_DIRTY))) {
                beginSearch();
            }
        }
    }

    boolean isWrittenThroughMapping() {
        return isWrittenThroughMapping;
    }

    /** It keeps no descriptor, which would keep a deleted object's storage. */
    void followObject(Descriptor file) {
        isWrittenThroughMapping = true;
        listen(file);
    }

    private void listen(Descriptor file) {
        if (events == null) {
            events = FileEvents.of(file).orElse(null);
            if (events != null || (!hasBeenSearched && search == null)) {
                beginSearch();
            }
        }
    }

    private void beginSearch() {
        search = WriterSearch.begin(listed.inode());
    }

    /** The service has mapped the file anew, and so has most likely just opened it. */
    public void noteOwnOpen() {
        if (events != null) {
            events.explainOneOpen();
        }
    }

    void noteOwnWrite() {
        if (held != null && !isCode) {
            listen(held.descriptor());
            seen = held.descriptor().status().orElse(seen);
        }
        if (events != null) {
            events.explainModifications();
        }
    }

    /** Brings {@link #count} up to at least that time. False if a search must end before more can be said. */
    public boolean look(long upToNs, Insiders insiders) {
        WriterSearch ended = search != null && search.isDone() ? search : null;
        if (lookedNs - upToNs > 0 && ended == null) {
            return search == null;
        }
        lookedNs = System.nanoTime();
        if (ended != null) {
            search = null;
            writers = outsidersAmong(ended.candidates(), insiders);
        }
        FileEvents.News news = events == null ? null : events.take();
        boolean isModified = hasNewStatus() || (news != null && news.wasModified());
        boolean isChanged = (isModified && (isCode || !insiders.areReportingWriteTo(listed.inode())))
                || (news != null && news.hadWritingVisitor());
        boolean isSuspect = !hasBeenSearched && news != null && news.hasWriterLeft();
        count = new Count(count.changes + (isChanged ? 1 : 0), count.suspicions + (isSuspect ? 1 : 0));
        hasBeenSearched |= ended != null;
        if ((isChanged && events != null) || isSuspect || !writers.isEmpty()) {
            dropCopies(insiders);
        }
        if (events != null && news != null && news.hasUnexplainedOpen() && search == null) {
            if (ended != null && news.opens() == opensBeforeSearch) {
                events.explainAllOpens(opensBeforeSearch);
            } else if (writers.isEmpty()) {
                opensBeforeSearch = news.opens();
                beginSearch();
            }
        } else if (isChanged && !isCode && search == null && writers.isEmpty()) {
            beginSearch();
        }
        return search == null;
    }

    private void dropCopies(Insiders insiders) {
        if (held != null) {
            held.forgetCopies();
            insiders.forgetKnownMappings();
        }
    }

    private boolean hasNewStatus() {
        FileStatus before = seen;
        seen = held == null ? seen : held.descriptor().status().orElse(seen);
        boolean heedsTime = events == null && !isWrittenThroughMapping;
        if (!heedsTime || seen.hasSameContentAs(before)) {
            return seen.size() != before.size();
        }
        if (held == null || isCode || !held.wasOnlyTouched(before, seen)) {
            return true;
        }
        // A write through a mapping sets the time before it changes a byte.
        if (search == null) {
            beginSearch();
        }
        return false;
    }

    /** False if the time is up first. */
    public boolean awaitSearch(long timeoutNs) {
        return search == null || search.await(timeoutNs);
    }

    /** The outside processes that could write to it, as of the last search. */
    public List<Integer> writers() {
        return writers;
    }

    /** Forgets those that have let go. Others may have come meanwhile, so the last one's going begins a search. */
    public void renewWriters(Insiders insiders) {
        if (!writers.isEmpty()) {
            writers = outsidersAmong(writers, insiders);
            if (writers.isEmpty()) {
                dropCopies(insiders);
                beginSearch();
            }
        }
    }

    private List<Integer> outsidersAmong(List<Integer> pids, Insiders insiders) {
        return pids.stream()
                .filter(pid -> !insiders.includes(pid) && FileWriters.canWrite(pid, seen, listed))
                .toList();
    }

    /** Whether another file may have its inode number by now. */
    boolean hasLostItsFile() {
        return events != null
                ? events.isGone()
                : held != null && held.descriptor().number() < 0;
    }

    @Override
    public void close() {
        if (events != null) {
            events.close();
        }
    }
}

package dev.forensics.record.memory;

import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.PageMap;
import dev.forensics.linux.proc.PidHandle;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.ring.Journal;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * One process's own pages, and how the ring's copy of them stands. Checkpoints, fingerprints and unknown calls all ask
 * which pages were written, and each question resets the kernel's marks, so the answers are kept here for the others.
 */
public final class PrivatePages implements AutoCloseable {
    private final ProcessMemory memory;
    private final WriteTracker tracker;
    private final HugePages hugePages;
    private final Journal journal;
    private long space;
    private RangeSet stored = RangeSet.EMPTY;
    private RangeSet stale = RangeSet.EMPTY;
    private RangeSet sinceEvent = RangeSet.EMPTY;
    private long eventsAtLastCollection = -1;

    public PrivatePages(int pid, PidHandle handle, ProcessMemory memory, Journal journal) {
        this.memory = memory;
        this.tracker = new WriteTracker(pid, memory);
        this.hugePages = new HugePages(handle, memory.pageMap(), tracker);
        this.journal = journal;
        this.space = journal.nextId();
    }

    public WriteTracker tracker() {
        return tracker;
    }

    public long space() {
        return space;
    }

    /** The pages written since the last collection. {@code activity} changes whenever the process has had an event. */
    public RangeSet collect(LongSupplier activity) {
        return collect(activity, RangeSet.EMPTY);
    }

    /** Before the first {@link #collectForCopying} of a checkpoint. */
    public void beginCheckpoint(List<MapsEntry> maps, boolean isPatient) {
        tracker.closeSeams();
        hugePages.beginCheckpoint(tracker.hugePages(maps), isPatient);
        stale = stale.union(hugePages.spared());
    }

    /** Finds more for {@link #copySome}. */
    public void collectForCopying(LongSupplier activity) {
        collect(activity, hugePages.spared());
    }

    /** Between checkpoints, undoes what tracking has done to mappings and huge pages. True if there is more to do. */
    public boolean tidy() {
        tracker.closeOldSeams();
        return hugePages.restore();
    }

    private RangeSet collect(LongSupplier activity, RangeSet spared) {
        boolean hasHadEvent = activity.getAsLong() != eventsAtLastCollection;
        PageMap.Survey found = tracker.collect(spared);
        RangeSet written = found.written();
        hugePages.noteProtected(found.huge());
        eventsAtLastCollection = activity.getAsLong();
        stale = stale.union(written);
        sinceEvent = hasHadEvent ? written : sinceEvent.union(written);
        return written;
    }

    /** At least the pages written between the last event and the last collection. */
    public RangeSet writtenSinceEvent() {
        return sinceEvent;
    }

    /** The stream now shows this moment, as after a preemption or a checkpoint. */
    public void markMoment() {
        sinceEvent = RangeSet.EMPTY;
    }

    public long stalePageCount() {
        return stale.pageCount();
    }

    /** Copies some of the stale pages. A page that is written meanwhile turns up in the next collection. */
    public void copySome(long byteLimit) {
        RangeSet batch = stale.first(byteLimit);
        copy(batch);
        stale = stale.minus(batch);
        stored = stored.union(batch);
    }

    /** With the process at rest, brings the ring up to date. {@code forced} pages are stored whatever they are. */
    public RangeSet complete(List<MapsEntry> maps, RangeSet forced, RangeSet privateFiles) {
        hugePages.beginPause();
        PageMap.Survey survey = tracker.survey(maps);
        RangeSet needed = survey.all().union(forced);
        RangeSet changed = stale.union(survey.written()).union(forced).union(tracker.doubtfulPages(privateFiles));
        copy(needed.minus(stored.minus(changed)));
        hugePages.endCheckpoint(survey.huge());
        stale = RangeSet.EMPTY;
        markMoment();
        if (!stored.minus(needed).isEmpty()) {
            retain(needed);
        }
        stored = needed;
        return needed;
    }

    private void copy(RangeSet ranges) {
        long[] pages = ranges.pages();
        for (int at = 0; at < pages.length; at += ProcessMemory.MAX_PAGES_PER_READ) {
            long[] batch = Arrays.copyOfRange(pages, at, Math.min(pages.length, at + ProcessMemory.MAX_PAGES_PER_READ));
            byte[] content = new byte[batch.length * Kernel.PAGE_BYTES];
            memory.readPages(batch, content);
            int count = keepChanged(batch, content);
            if (count == batch.length) {
                store(batch, content);
            } else if (count > 0) {
                store(Arrays.copyOf(batch, count), Arrays.copyOf(content, count * Kernel.PAGE_BYTES));
            }
        }
    }

    /** Moves the pages that the ring lacks to the front, and returns their number. */
    private int keepChanged(long[] pages, byte[] content) {
        int count = 0;
        for (int i = 0; i < pages.length; i++) {
            if (hugePages.hasChanged(pages[i], content, i * Kernel.PAGE_BYTES) || !stored.contains(pages[i])) {
                if (count < i) {
                    pages[count] = pages[i];
                    System.arraycopy(
                            content, i * Kernel.PAGE_BYTES, content, count * Kernel.PAGE_BYTES, Kernel.PAGE_BYTES);
                }
                count++;
            }
        }
        return count;
    }

    private void store(long[] pages, byte[] content) {
        int segment = journal.segment();
        long into = space;
        journal.writer().submit(content.length, ring -> ring.appendPages(segment, into, pages, content));
    }

    private void retain(RangeSet ranges) {
        int segment = journal.segment();
        long of = space;
        journal.writer().submit(0, ring -> ring.retainPages(segment, of, ranges.toArray()));
    }

    /** Gives up the ring's copy, because the process is gone or some of the copy was lost. */
    public void startOver() {
        if (!stored.isEmpty()) {
            retain(RangeSet.EMPTY);
        }
        stale = stale.union(stored);
        stored = RangeSet.EMPTY;
        space = journal.nextId();
    }

    @Override
    public void close() {
        startOver();
        tracker.close();
    }
}

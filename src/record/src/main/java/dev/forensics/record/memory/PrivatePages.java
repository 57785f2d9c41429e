package dev.forensics.record.memory;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.PageMap;
import dev.forensics.linux.proc.PidHandle;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.record.ring.Journal;
import java.util.List;
import java.util.function.BooleanSupplier;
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
    private RangeSet copiedSinceCheckpoint = RangeSet.EMPTY;
    private long eventsAtLastCollection = -1;
    /** What the checkpoint that is under way consists of. */
    private RangeSet needed = RangeSet.EMPTY;

    private RangeSet huge = RangeSet.EMPTY;
    private long surveyNs = System.nanoTime();
    private long upToDateNs = surveyNs;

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

    /** About how much a checkpoint would have to copy now. It protects nothing, and so costs the process nothing. */
    public long bytesToCopy() {
        return stale.union(tracker.written()).byteCount();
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
        PageMap.Survey found = tracker.collect(spared, knownSmallPages());
        RangeSet written = found.written();
        hugePages.noteProtected(found.huge());
        eventsAtLastCollection = activity.getAsLong();
        stale = stale.union(written);
        sinceEvent = hasHadEvent ? written : sinceEvent.union(written);
        return written;
    }

    private RangeSet knownSmallPages() {
        return stored.minus(hugePages.kept());
    }

    /** At least the pages written between the last event and the last collection. */
    public RangeSet writtenSinceEvent() {
        return sinceEvent;
    }

    /** The stream now shows this moment, as after a preemption or a checkpoint. */
    public void markMoment() {
        sinceEvent = RangeSet.EMPTY;
    }

    public long staleBytes() {
        return stale.byteCount();
    }

    /**
     * Copies one batch of the stale pages. A page that is written meanwhile turns up in the next collection. False if the
     * process is gone.
     */
    public boolean copySome() {
        RangeSet batch = stale.first(PageBuffers.BATCH_BYTES);
        long[] pages = batch.pages();
        byte[] content = PageBuffers.take(pages.length);
        if (!memory.readPages(pages, content).isEmpty() && !isPresent()) {
            return false;
        }
        store(batch, content);
        stale = stale.minus(batch);
        return true;
    }

    public RangeSet copiedSinceCheckpoint() {
        return copiedSinceCheckpoint;
    }

    /** After the copying, reads those of the checkpoint's pages anew, and shows them. False if there was no room. */
    public boolean copyAgain(RangeSet wanted, BooleanSupplier awaitRoom, SharedContent.PageSink sink) {
        for (RangeSet left = wanted.intersection(needed); !left.isEmpty(); ) {
            if (!awaitRoom.getAsBoolean()) {
                return false;
            }
            RangeSet batch = left.first(PageBuffers.BATCH_BYTES);
            left = left.minus(batch);
            long[] pages = batch.pages();
            byte[] content = PageBuffers.take(pages.length);
            memory.readPages(pages, content);
            for (int i = 0; i < pages.length; i++) {
                sink.accept(pages[i], content, i * Kernel.PAGE_BYTES);
            }
            store(batch, content);
        }
        return true;
    }

    private void store(RangeSet batch, byte[] content) {
        PageBuffers.store(
                journal,
                space,
                batch.pages(),
                content,
                (page, bytes, at) -> hugePages.hasChanged(page, bytes, at) || !stored.contains(page));
        stored = stored.union(batch);
        copiedSinceCheckpoint = copiedSinceCheckpoint.union(batch);
    }

    /**
     * With the process at rest, finds the pages of a checkpoint, and makes those stale that the ring lacks. {@code forced}
     * pages are stored whatever they are.
     */
    public void survey(List<MapsEntry> maps, RangeSet forced, RangeSet privateFiles) {
        hugePages.beginPause();
        adopt(tracker.survey(maps, RangeSet.EMPTY, knownSmallPages()), forced, privateFiles);
    }

    /**
     * The same at a program's first instruction. Its few pages are left untracked, and so count as written next time.
     * Most programs end before that, and in a tracked mapping of a file the kernel maps only one page at each fault.
     */
    public void surveyNewProgram(RangeSet forced) {
        adopt(PageMap.Survey.allWritten(tracker.privatePages()), forced, RangeSet.EMPTY);
    }

    /** The same for a process that runs. False if it is gone. */
    public boolean surveyRunning(RangeSet forced, RangeSet privateFiles) {
        try {
            PageMap.Survey survey = tracker.survey(memory.maps(), hugePages.busy(), knownSmallPages());
            if (isPresent()) {
                adopt(survey, forced, privateFiles);
                return true;
            }
        } catch (ForensicsException e) {
            if (isPresent()) {
                throw e;
            }
        }
        return false;
    }

    /** The same for one that is gone, and may have written all that it could. */
    public void surveyGone(RangeSet writable) {
        needed = stored;
        stale = stale.union(writable);
    }

    private boolean isPresent() {
        return new AgentMemory(memory).isPresent();
    }

    private void adopt(PageMap.Survey survey, RangeSet forced, RangeSet privateFiles) {
        surveyNs = System.nanoTime();
        needed = survey.all().union(forced);
        huge = survey.huge();
        RangeSet changed = stale.union(survey.written()).union(forced).union(tracker.doubtfulPages(privateFiles));
        stale = needed.minus(stored.minus(changed));
        sinceEvent = sinceEvent.union(survey.written());
    }

    /** Before a surveyed process runs on with pages still to be copied. */
    public void expectWrites() {
        tracker.unprotect(hugePages.busy().intersection(huge));
    }

    /** The stale pages of which the ring has no earlier version either. */
    public RangeSet unknownPages() {
        return stale.minus(stored);
    }

    /** No stored page is older than this. */
    public long upToDateNs() {
        return upToDateNs;
    }

    /** Makes these the checkpoint's versions. The process may have changed them since, so they stay stale. */
    public void prefer(HeldPages held) {
        for (HeldPages.Batch batch : held.batches) {
            store(batch.pages(), batch.content().array());
            needed = needed.union(batch.pages());
            stale = stale.union(batch.pages());
        }
        held.batches.clear();
    }

    /** After a survey and the copying. Returns the checkpoint's pages. */
    public RangeSet complete() {
        hugePages.endCheckpoint(huge);
        upToDateNs = surveyNs;
        copiedSinceCheckpoint = RangeSet.EMPTY;
        markMoment();
        if (!stored.minus(needed).isEmpty()) {
            retain(needed);
        }
        stored = stored.intersection(needed);
        return stored;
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

package dev.forensics.record.checkpoint;

import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.checkpoint.CheckpointJob.Need;
import dev.forensics.record.checkpoint.CheckpointStore.Pause;
import dev.forensics.record.checkpoint.GroupMappings.Layout;
import dev.forensics.record.checkpoint.GroupMappings.Shared;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.trace.checkpoint.Mapping;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Gets the pages of an observed checkpoint after its pause, in one pass. That blurs it, unless all its processes have
 * stopped for good. Crashed processes come first, then shared memory, then the others.
 */
final class CopyBehind implements AutoCloseable {
    /** A crashed process waits longer while its own pages are being copied, but its restart is waiting too. */
    private static final long LONGEST_EXTENSION_NS = 15_000_000_000L;

    private static final int COMPARED_PER_COPIED = 3;

    private final RecordedService service;
    private final GroupMappings mappings;
    private final CheckpointStore store;
    private final Pause pause;
    private final CopyPace pace;
    private final List<Part> parts = new ArrayList<>();
    /** Whether any of the group runs on, and so may change shared memory. */
    private final boolean hasRunners;

    private final int unreadThreads;

    private boolean isSweeping;
    private boolean isDone;
    private boolean isStored;
    private long blurNs;
    private long copiedBytes;

    /** One process. */
    private static final class Part {
        final RecordedProcess member;
        final StoppedThreads stopped;
        final boolean isStill;
        boolean isSurveyed;
        boolean isGone;

        Part(RecordedProcess member, StoppedThreads stopped, boolean isSurveyed) {
            this.member = member;
            this.stopped = stopped;
            this.isSurveyed = isSurveyed;
            this.isStill = member.awaitsFinalCheckpoint();
        }

        boolean isCopied() {
            return isSurveyed && member.pages.staleBytes() == 0;
        }
    }

    /** What the pause has left. */
    record Remains(
            Map<RecordedProcess, StoppedThreads> stopped,
            List<RecordedProcess> unread,
            Set<RecordedProcess> surveyed,
            boolean hasRunners) {}

    CopyBehind(RecordedService service, GroupMappings mappings, CheckpointStore store, Pause pause, Remains remains) {
        this.service = service;
        this.mappings = mappings;
        this.store = store;
        this.pause = pause;
        this.pace = new CopyPace(service.journal.writer());
        this.hasRunners = remains.hasRunners;
        this.unreadThreads =
                remains.unread.stream().mapToInt(StoppedThreads::liveThreads).sum();
        remains.stopped.forEach(
                (member, stopped) -> parts.add(new Part(member, stopped, remains.surveyed.contains(member))));
        // What the pause has read may be later than the gate was forced.
        noteReadAt(System.nanoTime(), !hasRunners);
        parts.sort(Comparator.comparing(part -> !part.isStill));
    }

    long copiedBytes() {
        return copiedBytes;
    }

    boolean isFinal() {
        return parts.stream().anyMatch(part -> part.isStill);
    }

    boolean isStored() {
        return isStored;
    }

    /** Before each step, which it may not outlast. One that has crashed since the pause waits for the next checkpoint. */
    void tendCrashed(RecordedProcess member) {
        store.findCrashSite(member);
        if (parts.stream().noneMatch(part -> part.isStill && part.member.equals(member))) {
            keepWaiting(member);
        }
    }

    Need advance() {
        boolean isEarly =
                !isFinal() && System.nanoTime() - pause.startNs() < BlurBudget.OF_THIS_MACHINE.earliestNs(copiedBytes);
        if (!isDone && (isEarly || pace.mustWait())) {
            return Need.THE_GROUP;
        }
        if (!isDone && !pace.step(this::copySome)) {
            finish();
        }
        return isDone ? Need.NOTHING : Need.MORE_TIME;
    }

    private boolean copySome() {
        if (parts.stream().anyMatch(part -> part.isStill && copySome(part))) {
            parts.stream().filter(part -> part.isStill).forEach(part -> keepWaiting(part.member));
            return true;
        }
        if (!isSweeping) {
            beginSweep();
        }
        long sharedBytes = mappings.staleSharedBytes();
        if (mappings.compareSomeShared()) {
            // Most of it is only compared.
            count(Math.min(sharedBytes, CopyPace.BATCH_BYTES) / COMPARED_PER_COPIED);
            noteReadAt(System.nanoTime(), !hasRunners);
            return true;
        }
        return parts.stream().anyMatch(this::copySome);
    }

    private static void keepWaiting(RecordedProcess crashed) {
        crashed.agent.extendFinalWait(Math.min(System.nanoTime() - crashed.parkedSinceNs, LONGEST_EXTENSION_NS));
    }

    private void beginSweep() {
        isSweeping = true;
        mappings.shared.values().forEach(one -> one.object().markAllStale(one.content()));
    }

    private boolean copySome(Part part) {
        if (part.isGone || part.isCopied()) {
            return false;
        }
        if (part.isSurveyed) {
            count(Math.min(part.member.pages.staleBytes(), CopyPace.BATCH_BYTES));
            part.isGone = !part.member.pages.copySome();
        } else {
            Layout layout = mappings.layoutOf(part.member);
            part.isSurveyed = part.member.pages.surveyRunning(layout.sourceless(), layout.privateFiles());
            part.isGone = !part.isSurveyed;
        }
        noteReadAt(System.nanoTime(), part.isStill);
        return true;
    }

    private void count(long bytes) {
        copiedBytes += bytes;
        service.counters.blurredBytes += bytes;
    }

    private void noteReadAt(long timeNs, boolean isStill) {
        blurNs = isStill ? blurNs : Math.max(blurNs, Math.abs(timeNs - pause.startNs()));
    }

    /** Before the member's pages are given up. A crashed one is stored with what there is, and any other is left out. */
    void forget(RecordedProcess member) {
        if (!isDone && parts.stream().anyMatch(part -> part.isStill && part.member.equals(member))) {
            finish();
        }
        parts.removeIf(part -> part.member.equals(member));
        mappings.forget(member);
    }

    private void finish() {
        isDone = true;
        if (!isSweeping) {
            beginSweep();
        }
        parts.removeIf(part -> !part.isStill && !(part.isCopied() && part.member.agent.isPresent()));
        if (parts.isEmpty()) {
            return;
        }
        parts.forEach(this::add);
        for (Shared one : mappings.shared.values()) {
            noteReadAt(one.object().upToDateNs(), one.object().staleBytes() == 0);
        }
        mappings.watchFiles();
        store.write(
                pause,
                mappings.shared.values().stream()
                        .map(one -> one.object().image())
                        .toList(),
                blurNs,
                unreadThreads
                        + parts.stream()
                                .mapToInt(part -> part.stopped.missing())
                                .sum());
        isStored = true;
        parts.stream().filter(part -> part.isStill).forEach(part -> store.answer(part.member));
        service.listener.checkpointTaken(pause.lengthNs());
    }

    /** Memory of which nothing is known is left out, because it would pass for zeros. */
    private void add(Part part) {
        RecordedProcess member = part.member;
        Layout layout = mappings.layoutOf(member);
        if (!part.isSurveyed) {
            member.pages.surveyGone(writableOf(layout));
        }
        noteReadAt(member.pages.upToDateNs(), part.isCopied());
        member.pages.prefer(part.stopped.stacks());
        RangeSet known = part.isStill ? all(layout.mappings()) : stillMapped(member);
        known = known.minus(member.pages.unknownPages());
        List<Mapping> shown = new ArrayList<>();
        for (Mapping mapping : layout.mappings()) {
            RangeSet pieces = known.within(mapping.start(), mapping.end()).minus(unknownSharedPages(mapping));
            for (int piece = 0; piece < pieces.rangeCount(); piece++) {
                shown.add(mapping.withBounds(pieces.start(piece), pieces.end(piece)));
            }
        }
        if (mappings.sharesMemory(layout)) {
            member.setSharesMemory(true);
        }
        RangeSet pages = member.pages.complete().intersection(all(shown));
        store.add(member, shown, pages, part.stopped.threads(), part.stopped.events());
    }

    private static RangeSet all(List<Mapping> mappings) {
        RangeSet.Builder ranges = new RangeSet.Builder();
        mappings.forEach(mapping -> ranges.add(mapping.start(), mapping.end()));
        return ranges.build();
    }

    private static RangeSet writableOf(Layout layout) {
        return all(layout.mappings().stream()
                .filter(mapping -> mapping.isWritable() && mapping.kind() != Mapping.Kind.SHARED)
                .toList());
    }

    private static RangeSet stillMapped(RecordedProcess member) {
        RangeSet.Builder ranges = new RangeSet.Builder();
        for (MapsEntry entry : member.maps()) {
            ranges.add(entry.start(), entry.end());
        }
        return ranges.build();
    }

    private RangeSet unknownSharedPages(Mapping mapping) {
        return mappings.shared.values().stream()
                .map(Shared::object)
                .filter(object ->
                        mapping.kind() == Mapping.Kind.SHARED && object.image().id() == mapping.backing())
                .map(object -> object.unknownPages().shifted(mapping.start() - mapping.offset()))
                .reduce(RangeSet.EMPTY, RangeSet::union);
    }

    @Override
    public void close() {
        mappings.close();
    }
}

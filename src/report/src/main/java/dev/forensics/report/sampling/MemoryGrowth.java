package dev.forensics.report.sampling;

import dev.forensics.debug.probe.FirstWriteWatch;
import dev.forensics.debug.probe.PageOrigin;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.linux.Units;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.replay.stream.StreamReader;
import dev.forensics.replay.stream.TurnTracker;
import dev.forensics.report.unwind.Symbolizer;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventTag;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.manifest.Manifest;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Random;

/**
 * Which stacks made a process's private memory grow. It samples the pages that the process had at its end and lacked
 * before, and replays to the first write to each. That needs no knowledge of any allocator, and leaves out what was given
 * back to the kernel meanwhile.
 */
public final class MemoryGrowth {
    private static final long LEAST_BYTES = 8 << 20;
    private static final int SAMPLES = 400;

    private final IncidentStreams recording;
    private final long serial;
    private final List<Event.AddressSpace> changes = new ArrayList<>();
    private RangeSet pagesBefore = RangeSet.EMPTY;

    private MemoryGrowth(IncidentStreams recording, long serial) {
        this.recording = recording;
        this.serial = serial;
    }

    /** The timeline stands at the process's end. Empty if it grew little, or was only observed then. */
    public static Optional<SampledStacks> of(
            IncidentStreams recording, Timeline end, Symbolizer symbols, long deadlineNs) {
        int pid = end.process().pid();
        return StackSampler.lastStretch(recording.manifest(), pid).flatMap(stretch -> {
            // Replay takes about as long as the recording did, and must get to the end.
            long spanNs = (deadlineNs - System.nanoTime()) / 2;
            StackSampler sampler = new StackSampler(recording, pid, stretch, spanNs, symbols, deadlineNs);
            MemoryGrowth growth = new MemoryGrowth(recording, end.process().serial());
            growth.readChanges(stretch.stream(), sampler.firstCheckpointNs());
            return growth.sample(sampler, privatePages(end).minus(growth.pagesBefore));
        });
    }

    private static RangeSet privatePages(Timeline timeline) {
        RangeSet.Builder pages = new RangeSet.Builder();
        for (Mapping mapping : timeline.mappings()) {
            RangeSet own = mapping.kind() == Mapping.Kind.ANONYMOUS ? timeline.touchedPages(mapping) : RangeSet.EMPTY;
            for (int range = 0; range < own.rangeCount(); range++) {
                pages.add(own.start(range), own.end(range));
            }
        }
        return pages.build();
    }

    private void readChanges(long stream, long fromNs) {
        StreamReader reader = recording.reader(stream);
        TurnTracker turn = new TurnTracker();
        for (boolean hasMore = true; hasMore; ) {
            for (; reader.peek(); reader.advance()) {
                if (!turn.follow(reader.cursor())
                        && reader.cursor().tag() == EventTag.ADDRESS_SPACE
                        && turn.process() == serial) {
                    changes.add((Event.AddressSpace) recording.event(reader.cursor()));
                }
            }
            Optional<ChunkRef> next = reader.nextCheckpoint();
            next.map(recording::checkpoint)
                    .filter(checkpoint -> checkpoint.timeNs() <= fromNs)
                    .ifPresent(this::startAt);
            hasMore = next.isPresent();
        }
    }

    private void startAt(Checkpoint checkpoint) {
        changes.clear();
        checkpoint.processes().stream()
                .filter(image -> image.serial() == serial)
                .forEach(image -> pagesBefore = image.storedPages());
    }

    private Optional<SampledStacks> sample(StackSampler sampler, RangeSet candidates) {
        if (candidates.byteCount() < LEAST_BYTES) {
            return Optional.empty();
        }
        List<PageOrigin> origins = spreadOver(candidates).stream()
                .map(page -> PageOrigin.of(page, changes))
                .toList();
        List<FirstWriteWatch> watches = new ArrayList<>();
        Optional<String> cut = sampler.play(process -> {
            // After a divergence, the changes no longer count from the start.
            watches.add(new FirstWriteWatch(recording, process, watches.isEmpty() ? origins : List.of(), sampler));
            return watches.get(watches.size() - 1);
        });
        // A page may have been there before under another address, or in the parent.
        int grown = SAMPLES
                - watches.stream().mapToInt(FirstWriteWatch::pagesFoundInUse).sum();
        long bytes = candidates.byteCount() / SAMPLES * grown;
        Manifest manifest = recording.manifest();
        String summary = String.format(
                Locale.ROOT,
                "Its memory grew by about %s from %.3f s on. These stacks first wrote to it, in a sample of %d pages%s.",
                Units.formatBytes(bytes),
                Math.max(0, sampler.fromNs - manifest.startNs()) / 1e9,
                grown,
                cut.map(why -> ", of which some were not reached: " + why).orElse(""));
        return Optional.of(summary)
                .filter(any -> bytes >= LEAST_BYTES)
                .map(text -> new SampledStacks(
                        text, grown, bytes, StackSampler.largestShares(sampler.samples, grown, bytes)));
    }

    /** One from each equal part, at random so that no pattern of the program's can hide from them. */
    private static List<Long> spreadOver(RangeSet pages) {
        Random random = new Random(1);
        long part = pages.pageCount() / SAMPLES;
        List<Long> chosen = new ArrayList<>();
        int range = 0;
        long passed = 0;
        for (int sample = 0; sample < SAMPLES; sample++) {
            long offset = (pages.pageCount() * sample / SAMPLES + random.nextLong(part)) * Kernel.PAGE_BYTES;
            for (; offset - passed >= pages.end(range) - pages.start(range); range++) {
                passed += pages.end(range) - pages.start(range);
            }
            chosen.add(pages.start(range) + offset - passed);
        }
        return chosen;
    }
}

package dev.forensics.replay.trim;

import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.replay.stream.StreamReader;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventTag;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.Manifest.Stretch;
import dev.forensics.trace.observed.ObservedChunk;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** All intervals of an incident, found in one pass over its events that runs none and keeps none. */
final class Intervals {
    private final IncidentStreams recording;
    private final Manifest manifest;
    private final Map<Long, ProcessInfo> processes = new HashMap<>();
    private final Map<Long, List<Stretch>> stretches;
    private final Map<Long, List<GroupInterval>> byStream = new TreeMap<>();
    private final Map<Long, List<GroupInterval>> byProcess = new HashMap<>();
    private final Map<Long, List<Observed>> observed = new HashMap<>();
    private final NavigableMap<Long, Integer> segmentStartsNs = new TreeMap<>();

    record Observed(ChunkRef chunk, ObservedChunk.Span span) {}

    Intervals(IncidentStreams recording) {
        this.recording = recording;
        this.manifest = recording.manifest();
        this.stretches = manifest.stretches().stream().collect(Collectors.groupingBy(Stretch::stream));
        manifest.processes().forEach(process -> processes.put(process.serial(), process));
        recording.streams().forEach(this::divide);
        all().toList().forEach(this::readEvents);
        readObserved();
        byStream.values().forEach(this::placeStarts);
        all().sorted(Comparator.comparingLong(interval -> interval.startNs))
                .forEach(interval -> interval.processes.forEach(
                        serial -> listAt(byProcess, serial).add(interval)));
        byStream.values().forEach(this::placeEnds);
    }

    Stream<GroupInterval> all() {
        return byStream.values().stream().flatMap(List::stream);
    }

    List<GroupInterval> ofStream(long stream) {
        return byStream.getOrDefault(stream, List.of());
    }

    /** The oldest first. */
    List<GroupInterval> ofProcess(long serial) {
        return byProcess.getOrDefault(serial, List.of());
    }

    List<Observed> observedIn(long stream) {
        return observed.getOrDefault(stream, List.of());
    }

    private static <T> List<T> listAt(Map<Long, List<T>> lists, long key) {
        return lists.computeIfAbsent(key, unused -> new ArrayList<>());
    }

    private void divide(long stream, List<ChunkRef> chunks) {
        List<GroupInterval> intervals = listAt(byStream, stream);
        for (ChunkRef chunk : chunks) {
            if (chunk.kind() == ChunkKind.CHECKPOINT) {
                intervals.add(fromCheckpoint(chunk));
            } else {
                (intervals.isEmpty() ? birthOf(stream) : intervals.get(intervals.size() - 1)).events.add(chunk);
            }
        }
    }

    private GroupInterval fromCheckpoint(ChunkRef chunk) {
        Checkpoint checkpoint = recording.checkpoint(chunk);
        GroupInterval interval = new GroupInterval(chunk.stream(), chunk);
        interval.segment = chunk.segment();
        interval.startNs = checkpoint.timeNs();
        interval.verifiesPrevious = checkpoint.continuous() && !recording.isObserved(checkpoint);
        interval.isFinal = recording
                .infoOf(checkpoint)
                .filter(info -> info.reason().equals("final"))
                .isPresent();
        checkpoint.processes().forEach(image -> interval.processes.add(image.serial()));
        segmentStartsNs.merge(checkpoint.timeNs(), chunk.segment(), Math::max);
        return interval;
    }

    private GroupInterval birthOf(long stream) {
        List<GroupInterval> intervals = listAt(byStream, stream);
        if (intervals.isEmpty() || intervals.get(0).checkpoint != null) {
            intervals.add(0, new GroupInterval(stream, null));
        }
        return intervals.get(0);
    }

    private void readEvents(GroupInterval interval) {
        for (StreamReader reader = new StreamReader(recording.file(), interval.events);
                reader.peek();
                reader.advance()) {
            int tag = reader.cursor().tag();
            Event event = tag == EventTag.MAP || tag == EventTag.FORK ? recording.event(reader.cursor()) : null;
            if (event instanceof Event.Mapped mapped) {
                interval.backings.add(mapped.mapping().backing());
            } else if (event instanceof Event.Fork fork && fork.stream() == interval.stream) {
                interval.processes.add(fork.child());
            } else if (event instanceof Event.Fork fork) {
                GroupInterval birth = birthOf(fork.stream());
                birth.processes.add(fork.child());
                birth.parent = interval;
                interval.children.add(birth);
            }
        }
    }

    /** No event tells of an observed fork, so the stretches must say where such a child began. */
    private void readObserved() {
        for (ChunkRef chunk : recording.file().chunks()) {
            if (chunk.kind() == ChunkKind.OBSERVED) {
                listAt(observed, chunk.stream())
                        .add(new Observed(
                                chunk, ObservedChunk.span(recording.file().read(chunk))));
            }
        }
        Map<Integer, List<ProcessInfo>> byPid =
                manifest.processes().stream().collect(Collectors.groupingBy(ProcessInfo::pid));
        for (Stretch stretch : manifest.stretches()) {
            if (!stretch.isExact()) {
                stretch.pids().stream()
                        .flatMap(pid -> byPid.getOrDefault(pid, List.of()).stream())
                        .filter(process -> process.startNs() <= stretch.endNs() && endOf(process) >= stretch.startNs())
                        .forEach(process -> addObservedMember(stretch, process));
            }
        }
    }

    private void addObservedMember(Stretch stretch, ProcessInfo process) {
        long sinceNs = Math.max(stretch.startNs(), process.startNs());
        GroupInterval interval = ofStream(stretch.stream()).stream()
                .filter(each -> each.checkpoint != null && each.startNs <= sinceNs)
                .reduce((earlier, later) -> later)
                .orElseGet(() -> birthOf(stretch.stream()));
        if (interval.checkpoint == null || process.startNs() >= interval.startNs) {
            interval.processes.add(process.serial());
        }
    }

    private void placeStarts(List<GroupInterval> intervals) {
        for (int number = 0; number < intervals.size(); number++) {
            intervals.get(number).number = number;
        }
        GroupInterval first = intervals.get(0);
        if (first.checkpoint != null) {
            return;
        }
        long startNs = Stream.of(
                        stretchesOf(first).map(Stretch::startNs),
                        observedIn(first.stream).stream().map(each -> each.span.firstNs()),
                        first.processes.stream()
                                .flatMap(serial -> Stream.ofNullable(processes.get(serial)))
                                .map(ProcessInfo::startNs),
                        intervals.stream().skip(1).map(later -> later.startNs))
                .flatMap(times -> times)
                .min(Long::compare)
                .orElse(manifest.startNs());
        first.startNs = Math.max(startNs, manifest.startNs());
        int ownSegment = Stream.concat(
                        first.events.stream().map(ChunkRef::segment),
                        intervals.stream().skip(1).map(later -> later.segment))
                .findFirst()
                .orElse(Integer.MAX_VALUE);
        int segmentThen = segmentStartsNs.headMap(first.startNs, true).values().stream()
                .max(Integer::compare)
                .orElse(ChunkRef.BASE_SEGMENT);
        first.segment = Math.min(ownSegment, segmentThen);
    }

    private void placeEnds(List<GroupInterval> intervals) {
        for (int next = 1; next < intervals.size(); next++) {
            intervals.get(next - 1).endNs = intervals.get(next).startNs;
        }
        GroupInterval last = intervals.get(intervals.size() - 1);
        long lastGapNs = manifest.gaps().stream()
                .filter(gap -> gap.stream() == last.stream && gap.startNs() >= last.startNs)
                .mapToLong(Manifest.Gap::startNs)
                .min()
                .orElse(Long.MAX_VALUE);
        last.endNs = last.processes.stream()
                .map(serial -> Math.min(lastGapNs, leavesNs(serial, last)))
                .reduce(last.startNs, Math::max);
    }

    /** When a process of a stream's last interval turns up in another group, or ends. */
    private long leavesNs(long serial, GroupInterval last) {
        List<GroupInterval> life = ofProcess(serial);
        int next = life.indexOf(last) + 1;
        ProcessInfo process = processes.get(serial);
        return next < life.size() ? life.get(next).startNs : process == null ? last.startNs : endOf(process);
    }

    private Stream<Stretch> stretchesOf(GroupInterval interval) {
        return stretches.getOrDefault(interval.stream, List.of()).stream();
    }

    long endOf(ProcessInfo process) {
        Manifest.End end = process.end();
        return end == null ? manifest.endNs() : end.timeNs();
    }
}

package dev.forensics.trace.manifest;

import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.manifest.Manifest.CheckpointInfo;
import dev.forensics.trace.manifest.Manifest.Gap;
import dev.forensics.trace.manifest.Manifest.Host;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.Manifest.Stretch;
import dev.forensics.trace.manifest.Manifest.Trigger;
import dev.forensics.trace.manifest.Manifest.Warning;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * One fact in the ring. The manifest is made from the notes that eviction has left, so a ring can be sealed even after
 * its recorder has died. A later note about a process, a gap or a stretch replaces an earlier one.
 */
public record Note(
        long timeNs,
        @Nullable Segment segment,
        @Nullable ProcessInfo process,
        @Nullable CheckpointInfo checkpoint,
        @Nullable Gap gap,
        @Nullable Warning warning,
        @Nullable Stretch stretch) {

    /** Opens every segment. */
    public record Segment(
            Host host, boolean fromStart, @Nullable ContainerIdentity container) {}

    public static Note of(Segment segment) {
        return new Note(System.nanoTime(), segment, null, null, null, null, null);
    }

    public static Note of(ProcessInfo process) {
        return new Note(System.nanoTime(), null, process, null, null, null, null);
    }

    public static Note of(CheckpointInfo checkpoint) {
        return new Note(System.nanoTime(), null, null, checkpoint, null, null, null);
    }

    public static Note of(Gap gap) {
        return new Note(System.nanoTime(), null, null, null, gap, null, null);
    }

    public static Note of(Warning warning) {
        return new Note(System.nanoTime(), null, null, null, null, warning, null);
    }

    public static Note of(Stretch stretch) {
        return new Note(System.nanoTime(), null, null, null, null, null, stretch);
    }

    /** Says only that the recording was still going on. */
    public static Note now() {
        return new Note(System.nanoTime(), null, null, null, null, null, null);
    }

    public Note repeatedNow() {
        return new Note(System.nanoTime(), segment, process, checkpoint, gap, warning, stretch);
    }

    public byte[] encode() {
        return ManifestJson.encode(this);
    }

    public static Manifest summarise(String service, Trigger trigger, List<byte[]> encodedNotes) {
        Segment first = null;
        long firstNoteNs = Long.MAX_VALUE;
        long endNs = 0;
        Map<Long, ProcessInfo> processes = new TreeMap<>();
        List<CheckpointInfo> checkpoints = new ArrayList<>();
        Map<List<Long>, Gap> gaps = new LinkedHashMap<>();
        Map<List<Long>, Stretch> stretches = new LinkedHashMap<>();
        Set<Warning> warnings = new LinkedHashSet<>();
        for (byte[] encoded : encodedNotes) {
            Note note = ManifestJson.decode(encoded, Note.class, "note");
            endNs = Math.max(endNs, note.timeNs);
            firstNoteNs = Math.min(firstNoteNs, note.timeNs);
            first = first == null ? note.segment : first;
            if (note.process != null) {
                processes.merge(note.process.serial(), note.process, (old, next) -> old.end() == null ? next : old);
            } else if (note.checkpoint != null) {
                checkpoints.add(note.checkpoint);
            } else if (note.gap != null) {
                gaps.put(List.of(note.gap.stream(), note.gap.startNs()), note.gap);
            } else if (note.stretch != null) {
                stretches.put(List.of(note.stretch.stream(), note.stretch.startNs()), note.stretch);
            } else if (note.warning != null) {
                warnings.add(note.warning);
            }
        }
        checkpoints.sort(Comparator.comparingLong(CheckpointInfo::timeNs));
        long ringStartNs = firstNoteNs;
        // An exact stretch is of use from a checkpoint on, and an observed one also without.
        OptionalLong startNs = LongStream.concat(
                        checkpoints.stream().mapToLong(CheckpointInfo::timeNs),
                        stretches.values().stream()
                                .filter(stretch -> !stretch.isExact()
                                        && (checkpoints.isEmpty() || stretch.startNs() >= ringStartNs))
                                .mapToLong(stretch -> Math.max(stretch.startNs(), ringStartNs)))
                .min();
        if (first == null || startNs.isEmpty()) {
            throw new ForensicsException("nothing of " + service
                    + " has been recorded, so there is no incident. `forensics status` says why.");
        }
        return new Manifest(
                service,
                trigger,
                first.host,
                startNs.getAsLong(),
                endNs,
                first.fromStart
                        && !checkpoints.isEmpty()
                        && checkpoints.get(0).timeNs() == startNs.getAsLong()
                        && checkpoints.get(0).reason().equals("exec"),
                List.copyOf(processes.values()),
                checkpoints,
                List.copyOf(gaps.values()),
                List.copyOf(warnings),
                Stretches.within(
                        stretches.values().stream()
                                .flatMap(stretch -> Stretches.afterEviction(stretch, checkpoints, ringStartNs))
                                .toList(),
                        List.copyOf(gaps.values()),
                        startNs.getAsLong(),
                        endNs),
                first.container);
    }
}

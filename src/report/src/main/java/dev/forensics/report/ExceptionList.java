package dev.forensics.report;

import dev.forensics.debug.travel.Timeline;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.Units;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.report.language.Failure;
import dev.forensics.report.process.ProcessViews;
import dev.forensics.report.runtime.Inspection;
import dev.forensics.report.runtime.ProcessLanguages;
import dev.forensics.report.runtime.ThrowWalk;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.report.unwind.Symbolizer;
import dev.forensics.trace.manifest.Manifest;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Every exception or panic that was thrown in the exact stretches of a window, caught ones too. */
public final class ExceptionList {
    /**
     * One throw. The names are those of its JSON.
     *
     * @param at what {@code --at} takes to get there
     * @param timeNs from the start of the window
     * @param place the innermost frame of its language, and {@code caller} the program's own if that is another
     * @param inLibrary whether that place is the runtime's or a library's
     */
    public record Entry(
            int pid,
            int tid,
            String at,
            long timeNs,
            String language,
            String type,
            String message,
            @Nullable StackFrame place,
            @Nullable StackFrame caller,
            boolean inLibrary) {}

    /** The throws of one type from one place. */
    public record Group(
            String language,
            String type,
            @Nullable StackFrame place,
            @Nullable StackFrame caller,
            boolean inLibrary,
            long count,
            Occurrence first,
            Occurrence last) {
        static Group of(Entry entry) {
            Occurrence only = new Occurrence(entry.pid, entry.tid, entry.at, entry.timeNs, entry.message);
            return new Group(entry.language, entry.type, entry.place, entry.caller, entry.inLibrary, 1, only, only);
        }

        Group with(Group other) {
            return new Group(
                    language,
                    type,
                    place,
                    caller,
                    inLibrary,
                    count + other.count,
                    other.first.timeNs < first.timeNs ? other.first : first,
                    other.last.timeNs >= last.timeNs ? other.last : last);
        }
    }

    public record Occurrence(int pid, int tid, String at, long timeNs, String message) {}

    /** Times count from the start of the window. An empty set of pids is all. */
    public record Query(Set<Integer> pids, long sinceNs, long untilNs) {}

    private final IncidentStreams recording;
    private final Query query;
    private final ProcessViews views;
    private final Consumer<String> warnings;

    public ExceptionList(IncidentStreams recording, Query query, Symbolizer symbols, Consumer<String> warnings) {
        this.recording = recording;
        this.query = query;
        this.views = new ProcessViews(symbols);
        this.warnings = warnings;
    }

    /** The program's own come first, since runtimes throw much as a matter of course. Then the most frequent do. */
    public List<Group> groups() {
        Map<List<String>, Group> groups = new HashMap<>();
        walk(entry -> {
            groups.merge(
                    List.of(entry.language, entry.type, keyOf(entry.place), keyOf(entry.caller)),
                    Group.of(entry),
                    Group::with);
            return true;
        });
        return groups.values().stream()
                .sorted(Comparator.comparing(Group::inLibrary)
                        .thenComparingLong(group -> -group.count)
                        .thenComparingLong(group -> group.first.timeNs)
                        .thenComparing(group -> group.first.at))
                .toList();
    }

    /** One line may be compiled to many addresses. */
    private static String keyOf(@Nullable StackFrame frame) {
        return frame == null ? "" : frame.file() + "\0" + frame.describe();
    }

    /** Process by process, and in order within each, for as long as the listener answers true. */
    public void walk(Predicate<Entry> listener) {
        Manifest manifest = recording.manifest();
        query.pids.forEach(manifest::chosenProcess);
        long observedNs = manifest.stretches().stream()
                .filter(stretch -> !stretch.isExact())
                .filter(stretch -> query.pids.isEmpty() || !Collections.disjoint(query.pids, stretch.pids()))
                .mapToLong(stretch -> stretch.endNs() - stretch.startNs())
                .sum();
        if (observedNs > 0) {
            warnings.accept(Units.formatDuration(Duration.ofNanos(observedNs))
                    + " were only observed, and what was thrown then is missing; 'forensics info' shows when");
        }
        warnOfGaps();
        warnOfExecs();
        for (Manifest.ProcessInfo process : manifest.processes()) {
            if (isWanted(process) && !walk(process, listener)) {
                return;
            }
        }
    }

    private void warnOfGaps() {
        long startNs = recording.manifest().startNs();
        recording.manifest().gaps().stream()
                .filter(gap -> query.pids.isEmpty() || !Collections.disjoint(query.pids, gap.pids()))
                .filter(gap -> gap.endNs() == 0 || (gap.startNs() >= startNs && gap.endNs() - startNs >= query.sinceNs))
                .filter(gap -> gap.startNs() - startNs <= query.untilNs)
                .map(Manifest.Gap::cause)
                .distinct()
                .forEach(cause -> warnings.accept("the recording has a gap (" + cause
                        + "), and what was thrown then is missing; 'forensics info' shows when"));
    }

    private void warnOfExecs() {
        List<Integer> pids = recording.manifest().processes().stream()
                .filter(process -> isWanted(process) && ranAnotherProgram(process))
                .map(Manifest.ProcessInfo::pid)
                .toList();
        if (!pids.isEmpty()) {
            warnings.accept("what was thrown before a process's last exec is missing, which concerns process "
                    + pids.get(0) + (pids.size() == 1 ? "" : " and " + (pids.size() - 1) + " more"));
        }
    }

    /** In the time that is asked for. A timeline begins at the last exec. */
    private boolean ranAnotherProgram(Manifest.ProcessInfo process) {
        Manifest manifest = recording.manifest();
        boolean wasForked = process.startNs() > manifest.startNs()
                && manifest.processes().stream().anyMatch(parent -> parent.pid() == process.parentPid());
        return manifest.checkpoints().stream()
                .filter(checkpoint ->
                        checkpoint.processes().stream().anyMatch(each -> each.serial() == process.serial()))
                .skip(wasForked ? 0 : 1)
                .anyMatch(checkpoint ->
                        checkpoint.reason().equals("exec") && checkpoint.timeNs() - manifest.startNs() > query.sinceNs);
    }

    private boolean isWanted(Manifest.ProcessInfo process) {
        Manifest.End end = process.end();
        long startNs = recording.manifest().startNs();
        List<Manifest.Stretch> stretches = recording.manifest().stretches().stream()
                .filter(stretch -> stretch.pids().contains(process.pid()))
                .toList();
        return (query.pids.isEmpty() || query.pids.contains(process.pid()))
                && (end == null || end.timeNs() - startNs >= query.sinceNs)
                && process.startNs() - startNs <= query.untilNs
                && (stretches.isEmpty() || stretches.stream().anyMatch(Manifest.Stretch::isExact));
    }

    private boolean walk(Manifest.ProcessInfo process, Predicate<Entry> listener) {
        try (Timeline timeline = Timeline.open(recording, process)) {
            Inspection inspection = Inspection.of(timeline, views);
            timeline.seekEnd();
            Set<Long> sites = inspection.languages().throwSites(inspection.view());
            boolean goesOn = sites.isEmpty() || walk(inspection, sites, listener);
            inspection.languages().warnings().forEach(warnings);
            return goesOn;
        } catch (ForensicsException problem) {
            warnings.accept("throws of process " + process.pid() + " may be missing: " + problem.getMessage());
            return true;
        }
    }

    private boolean walk(Inspection inspection, Set<Long> sites, Predicate<Entry> listener) {
        Timeline timeline = inspection.timeline();
        long startNs = recording.manifest().startNs();
        timeline.seekTime(startNs + query.sinceNs);
        // Throws are numbered from the event before them.
        if (timeline.observedCheckpoint().isEmpty() && timeline.event() > timeline.firstEvent()) {
            timeline.seekEvent(timeline.event() - 1);
        }
        ThrowWalk walk = new ThrowWalk(inspection, sites);
        for (Optional<ThrowWalk.Stop> stop;
                (stop = walk.next()).isPresent() && stop.get().timeNs() <= query.untilNs; ) {
            if (stop.get().timeNs() >= query.sinceNs && !listener.test(entryOf(timeline.process(), stop.get()))) {
                return false;
            }
        }
        return true;
    }

    private static Entry entryOf(Manifest.ProcessInfo process, ThrowWalk.Stop stop) {
        ProcessLanguages.Sighting sighting = stop.sighting();
        Failure failure = sighting.failure();
        return new Entry(
                process.pid(),
                sighting.tid(),
                stop.moment().toString(),
                stop.timeNs(),
                failure.language(),
                failure.type(),
                failure.message(),
                sighting.place().orElse(null),
                sighting.ownFrame().equals(sighting.place())
                        ? null
                        : sighting.ownFrame().orElse(null),
                sighting.place().map(sighting.reader()::isLibrary).orElse(true));
    }
}

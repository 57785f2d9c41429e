package dev.forensics.replay.trim;

import dev.forensics.linux.ForensicsException;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.checkpoint.ProcessImage;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentExcerpt;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.incident.IncidentTarget;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.OutputMatch;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Writes a part of an incident as an incident of its own. */
public final class IncidentTrimmer {
    private final IncidentStreams recording;
    private final Manifest manifest;
    private final @Nullable ProcessInfo chosen;
    private final Intervals intervals;
    private final IncidentExcerpt excerpt;
    private final Set<Long> checkpointIds = new HashSet<>();

    /**
     * What was written.
     *
     * @param endNs from which the last seconds were counted back
     * @param sharers the pids that stay because they share memory with the chosen process
     * @param ancestors those that stay because replay reaches it through their forks, with their groups
     */
    public record Result(Manifest manifest, long endNs, List<Integer> sharers, List<Integer> ancestors) {}

    private IncidentTrimmer(IncidentFile incident, int pid) {
        this.recording = IncidentStreams.of(incident);
        this.manifest = recording.manifest();
        this.chosen = pid == 0 ? null : manifest.processWithPid(pid);
        this.intervals = new Intervals(recording);
        this.excerpt = incident.excerpt();
    }

    /**
     * Creates or replaces {@code target} atomically.
     *
     * @param last how much to keep at least, or null for all
     * @param pid zero for all processes
     */
    public static Result trim(IncidentFile incident, @Nullable Duration last, int pid, IncidentTarget target) {
        return new IncidentTrimmer(incident, pid).write(last, target);
    }

    private Result write(@Nullable Duration last, IncidentTarget target) {
        List<GroupInterval> wanted = chosen == null ? intervals.all().toList() : intervals.ofProcess(chosen.serial());
        long endNs = endOfInterest();
        if (last != null && last.compareTo(Duration.ofNanos(endNs - manifest.startNs())) < 0) {
            wanted = TrimPlan.since(wanted, endNs - last.toNanos(), lastIntervalOfInterest());
        }
        if (wanted.isEmpty()) {
            throw new ForensicsException("the incident has no events and no checkpoint"
                    + (chosen == null ? " in that time" : " of process " + chosen.pid())
                    + "; 'forensics info' shows what it holds");
        }
        TrimPlan plan = new TrimPlan(intervals, wanted);
        plan.runs().forEach(this::keep);
        Manifest trimmed = new TrimmedManifest(manifest, intervals, plan, chosen).build(checkpointIds);
        excerpt.writeTo(target, trimmed.encode());

        Set<Long> group =
                wanted.stream().flatMap(interval -> interval.processes.stream()).collect(Collectors.toSet());
        return new Result(trimmed, endNs, othersIn(trimmed, group, true), othersIn(trimmed, group, false));
    }

    private List<Integer> othersIn(Manifest trimmed, Set<Long> group, boolean areMembers) {
        return trimmed.processes().stream()
                .filter(process -> chosen != null && process.serial() != chosen.serial())
                .filter(process -> group.contains(process.serial()) == areMembers)
                .map(ProcessInfo::pid)
                .toList();
    }

    /** A window may go on after the failure that it was sealed for, which must not be what is cut off. */
    private long endOfInterest() {
        OutputMatch output = manifest.trigger().output();
        long serial = chosen == null ? manifest.trigger().process() : chosen.serial();
        return output != null && serial == manifest.trigger().process()
                ? output.timeNs()
                : manifest.process(serial).map(intervals::endOf).orElse(manifest.endNs());
    }

    /** The one that leads up to the failure, however little time was asked for. */
    private @Nullable GroupInterval lastIntervalOfInterest() {
        List<GroupInterval> life = intervals.ofProcess(
                chosen != null
                        ? chosen.serial()
                        : manifest.mainProcess().map(ProcessInfo::serial).orElse(0L));
        return life.stream()
                .reduce((earlier, later) -> later.isFinal ? earlier : later)
                .orElse(null);
    }

    private void keep(KeptRun run) {
        run.checkpoints().forEach(this::keepCheckpoint);
        for (GroupInterval interval : run.intervals()) {
            interval.events.forEach(excerpt::keep);
            interval.backings.forEach(excerpt::keepFile);
        }
        keepObserved(run);
    }

    private void keepCheckpoint(ChunkRef chunk) {
        Checkpoint checkpoint = recording.checkpoint(chunk);
        checkpointIds.add(checkpoint.id());
        excerpt.keep(chunk);
        for (ProcessImage image : checkpoint.processes()) {
            excerpt.keepPages(image.space(), chunk, image.storedPages());
            image.mappings().forEach(mapping -> excerpt.keepFile(mapping.backing()));
        }
        checkpoint.sharedObjects().forEach(object -> excerpt.keepPages(object.id(), chunk, object.storedPages()));
    }

    /** Chunks overlap in time. One that was dropped between two others would read as events that were lost. */
    private void keepObserved(KeptRun run) {
        List<Intervals.Observed> chunks = intervals.observedIn(run.stream());
        int[] inRun = IntStream.range(0, chunks.size())
                .filter(index -> chunks.get(index).span().lastNs() >= run.cutBeforeNs()
                        && chunks.get(index).span().firstNs() <= run.cutAfterNs())
                .toArray();
        if (inRun.length > 0) {
            chunks.subList(inRun[0], inRun[inRun.length - 1] + 1).forEach(each -> excerpt.keep(each.chunk()));
        }
    }
}

package dev.forensics.replay.trim;

import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.End;
import dev.forensics.trace.manifest.Manifest.Gap;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.Manifest.Stretch;
import dev.forensics.trace.manifest.Manifest.Trigger;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Says of a trimmed incident only what it still holds. {@code chosen} is null if all processes were asked for. */
record TrimmedManifest(
        Manifest whole,
        Intervals intervals,
        TrimPlan plan,
        @Nullable ProcessInfo chosen) {
    Manifest build(Set<Long> checkpointIds) {
        long startNs = Math.max(
                whole.startNs(),
                plan.runs().stream().mapToLong(KeptRun::startNs).min().orElseThrow());
        List<ProcessInfo> processes = processes(startNs);
        long endNs = chosen == null
                ? whole.endNs()
                : Stream.concat(
                                plan.runs().stream().map(KeptRun::endNs),
                                processes.stream().map(intervals::endOf))
                        .reduce(startNs, Math::max);
        Set<Integer> pids = processes.stream().map(ProcessInfo::pid).collect(Collectors.toSet());
        return new Manifest(
                whole.service(),
                trigger(),
                whole.host(),
                startNs,
                Math.min(endNs, whole.endNs()),
                whole.fromStart() && startNs == whole.startNs(),
                processes,
                whole.checkpoints().stream()
                        .filter(checkpoint -> checkpointIds.contains(checkpoint.id()))
                        .toList(),
                whole.gaps().stream().flatMap(gap -> cut(gap, startNs, pids)).toList(),
                whole.warnings(),
                whole.stretches().stream()
                        .flatMap(stretch -> cut(stretch, startNs, pids))
                        .toList(),
                whole.container());
    }

    /** Commands choose the trigger's process by default, so that must be the chosen one. */
    private Trigger trigger() {
        if (chosen == null || chosen.serial() == whole.trigger().process()) {
            return whole.trigger();
        }
        End end = chosen.end();
        boolean hasFailed = end != null && !end.kind().equals(End.UNRECORDED) && end.code() != 0;
        return new Trigger(end != null && hasFailed ? end.kind() : Trigger.SNAPSHOT.kind(), chosen.serial());
    }

    private List<ProcessInfo> processes(long startNs) {
        Set<Long> members = plan.runs().stream()
                .flatMap(run -> run.intervals().stream())
                .flatMap(interval -> interval.processes.stream())
                .collect(Collectors.toSet());
        return whole.processes().stream()
                .filter(process ->
                        members.contains(process.serial()) || (chosen == null && intervals.endOf(process) >= startNs))
                .map(this::asFarAsKept)
                .toList();
    }

    /** An ancestor's recording stops soon after the fork. Its real end would be one that no replay reaches. */
    private ProcessInfo asFarAsKept(ProcessInfo process) {
        List<GroupInterval> life = intervals.ofProcess(process.serial());
        return life.stream()
                .filter(plan::has)
                .reduce((earlier, later) -> later)
                .filter(last -> !plan.has(life.get(life.size() - 1)))
                .map(last -> process.ended(new End(End.UNRECORDED, 0, 0, 0, last.endNs, false)))
                .orElse(process);
    }

    private Stream<Gap> cut(Gap gap, long startNs, Set<Integer> pids) {
        KeptRun run = plan.runOf(gap.stream());
        List<Integer> members = gap.pids().stream().filter(pids::contains).toList();
        boolean isInWindow = (gap.endNs() == 0 || gap.endNs() > startNs)
                && (run == null ? chosen == null : gap.startNs() < run.cutAfterNs());
        return isInWindow && !members.isEmpty()
                ? Stream.of(new Gap(gap.stream(), members, gap.cause(), gap.startNs(), gap.endNs()))
                : Stream.empty();
    }

    private Stream<Stretch> cut(Stretch stretch, long startNs, Set<Integer> pids) {
        KeptRun run = plan.runOf(stretch.stream());
        if (run == null) {
            return Stream.empty();
        }
        long fromNs = Math.max(startNs, run.cutBeforeNs());
        if ((stretch.startNs() < fromNs && stretch.endNs() <= fromNs) || stretch.startNs() >= run.cutAfterNs()) {
            return Stream.empty();
        }
        return Stream.of(new Stretch(
                stretch.stream(),
                stretch.mode(),
                stretch.pids().stream().filter(pids::contains).toList(),
                stretch.reason(),
                Math.max(stretch.startNs(), fromNs),
                Math.min(stretch.endNs(), run.cutAfterNs()),
                stretch.lostEvents()));
    }
}

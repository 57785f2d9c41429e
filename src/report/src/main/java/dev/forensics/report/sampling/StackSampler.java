package dev.forensics.report.sampling;

import dev.forensics.debug.probe.ProcessWatch;
import dev.forensics.debug.probe.ReplayClock;
import dev.forensics.debug.probe.StackWatch;
import dev.forensics.debug.probe.WatchedReplay;
import dev.forensics.debug.travel.RunningProgram;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.replay.stream.ProcessAncestry;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.process.ProcessViews;
import dev.forensics.report.runtime.ProcessLanguages;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.report.unwind.Symbolizer;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.manifest.Manifest;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Replays the end of one process's last exact stretch under a watch, and keeps the stacks that the watch shows. */
final class StackSampler implements StackWatch.Observer, WatchedReplay.Watcher {
    private static final int MOST_STACKS = 5;
    private static final int DEEPEST = 64;
    private static final double LEAST_SHARE = 0.02;

    record Sample(int tid, List<StackFrame> stack) {
        static Sample of(int tid, List<StackFrame> wholeStack) {
            return new Sample(tid, wholeStack.stream().limit(DEEPEST).toList());
        }
    }

    private static final class OutOfTime extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    final List<Sample> samples = new ArrayList<>();
    /** Where the process is first seen, on the recording's clock. */
    final long fromNs;

    private final IncidentStreams recording;
    private final int pid;
    private final ProcessViews views;
    private final ProcessLanguages languages = new ProcessLanguages();
    private final long firstCheckpointNs;
    private final long deadlineNs;
    private Function<ReplayProcess, ProcessWatch> watches = process -> {
        throw new IllegalStateException("nothing is being played");
    };

    /** It starts at the last checkpoint that leaves at least so much of the stretch, or else at the stretch's start. */
    StackSampler(
            IncidentStreams recording,
            int pid,
            Manifest.Stretch stretch,
            long wantedNs,
            Symbolizer symbols,
            long deadlineNs) {
        this.recording = recording;
        this.pid = pid;
        this.views = new ProcessViews(symbols);
        this.deadlineNs = deadlineNs;
        long bornNs = recording.manifest().chosenProcess(pid).startNs();
        ProcessAncestry lineage = ProcessAncestry.of(recording.manifest(), pid);
        long latestNs = Math.max(stretch.startNs(), stretch.endNs() - wantedNs);
        List<Long> starts = recording.manifest().checkpoints().stream()
                .filter(checkpoint -> !checkpoint.observed() && lineage.isIn(checkpoint))
                .filter(checkpoint -> checkpoint.stream() == stretch.stream() || checkpoint.timeNs() <= bornNs)
                .map(Manifest.CheckpointInfo::timeNs)
                .toList();
        this.firstCheckpointNs = starts.stream()
                .filter(timeNs -> timeNs <= latestNs)
                .reduce(Math::max)
                .orElse(stretch.startNs());
        this.fromNs = Math.max(firstCheckpointNs, bornNs);
    }

    /** The one that leads up to the last that is known of a process, if that is exact. */
    static Optional<Manifest.Stretch> lastStretch(Manifest manifest, int pid) {
        return manifest.stretches().stream()
                .filter(stretch -> stretch.pids().contains(pid))
                .reduce((earlier, later) -> later)
                .filter(Manifest.Stretch::isExact);
    }

    long firstCheckpointNs() {
        return firstCheckpointNs;
    }

    /** Returns why the replay did not get to the end, if so. */
    Optional<String> play(Function<ReplayProcess, ProcessWatch> newWatch) {
        watches = newWatch;
        try {
            return WatchedReplay.play(recording, pid, this).stream()
                    .findFirst()
                    .map(divergence -> "the replay diverged in " + divergence.describe());
        } catch (OutOfTime expected) {
            return Optional.of("the time ran out");
        }
    }

    @Override
    public ProcessWatch watch(ReplayProcess process, ReplayClock clock) {
        return watches.apply(process);
    }

    @Override
    public boolean wantsStretch(Checkpoint start) {
        return start.timeNs() >= firstCheckpointNs;
    }

    @Override
    public boolean isSatisfied() {
        requireTime();
        return false;
    }

    private void requireTime() {
        if (System.nanoTime() - deadlineNs > 0) {
            throw new OutOfTime();
        }
    }

    @Override
    public void see(RunningProgram program, ThreadImage thread) {
        requireTime();
        if (!program.isTrampoline(thread.registers().pc())) {
            List<StackFrame> stack = languages.stack(views.of(program), thread, RuntimeReader.Detail.PLACES);
            samples.add(Sample.of(thread.tid(), stack));
        }
    }

    /** Each sample stands for one of {@code all} equal parts, of so many bytes if memory was sampled. */
    static List<SampledStacks.Share> largestShares(List<Sample> samples, int all, @Nullable Long bytes) {
        return groups(samples, sample -> outline(sample.stack)).stream()
                .filter(alike -> alike.size() >= LEAST_SHARE * all)
                .limit(MOST_STACKS)
                .map(alike -> new SampledStacks.Share(
                        groups(alike, Sample::tid).get(0).get(0).tid,
                        Math.round(1000.0 * alike.size() / all) / 1000.0,
                        bytes == null ? null : Long.valueOf(bytes * alike.size() / all),
                        groups(
                                        alike,
                                        sample -> sample.stack.stream()
                                                .map(StackFrame::describe)
                                                .toList())
                                .get(0)
                                .get(0)
                                .stack))
                .toList();
    }

    /** The largest first. */
    private static List<List<Sample>> groups(List<Sample> samples, Function<Sample, Object> key) {
        List<List<Sample>> groups = new ArrayList<>(samples.stream()
                .collect(Collectors.groupingBy(key, LinkedHashMap::new, Collectors.toList()))
                .values());
        groups.sort(Comparator.comparingInt(alike -> -alike.size()));
        return groups;
    }

    /** Stacks count as one if they differ only inside their innermost function, or in a runtime's own frames. */
    private static List<String> outline(List<StackFrame> stack) {
        List<StackFrame> own = stack.stream()
                .filter(frame -> !frame.inLanguage(StackFrame.NATIVE))
                .toList();
        List<StackFrame> frames = own.isEmpty() ? stack : own;
        List<String> outline =
                new ArrayList<>(frames.stream().map(StackFrame::describe).toList());
        if (!frames.isEmpty()) {
            outline.set(0, frames.get(0).function() + " " + frames.get(0).module());
        }
        return outline;
    }
}

package dev.forensics.report.sampling;

import dev.forensics.debug.travel.Diversion;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.process.ProcessViews;
import dev.forensics.report.runtime.ProcessLanguages;
import dev.forensics.report.unwind.Symbolizer;
import dev.forensics.trace.checkpoint.ThreadImage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Where a thread spins whose whole state repeats. Replay takes the first round of such a loop for the last, so there is
 * nothing to sample in it, and a copy of the process is run on from the end instead.
 */
public final class LoopProfile {
    private static final Duration PERIOD = Duration.ofMillis(2);
    private static final int SAMPLES = 100;
    private static final int MOST_THREADS = 4;

    private LoopProfile() {}

    /** For a timeline at its end. Empty unless some thread goes on without any call. */
    public static Optional<SampledStacks> of(Timeline timeline, Symbolizer symbols) {
        if (timeline.observedCheckpoint().isPresent()) {
            return Optional.empty();
        }
        List<StackSampler.Sample> samples = timeline.threads().stream()
                .filter(thread -> !thread.atCall())
                .limit(MOST_THREADS)
                .flatMap(thread -> sample(timeline, thread.tid(), new ProcessViews(symbols)).stream())
                .toList();
        int all = samples.size();
        String summary = all + " samples of a copy that ran on from the end, and made no call.";
        return all == 0
                ? Optional.empty()
                : Optional.of(new SampledStacks(summary, all, null, StackSampler.largestShares(samples, all, null)));
    }

    private static List<StackSampler.Sample> sample(Timeline timeline, int tid, ProcessViews views) {
        List<StackSampler.Sample> samples = new ArrayList<>();
        ProcessLanguages languages = new ProcessLanguages();
        try (Diversion copy = timeline.diversion()) {
            while (samples.size() < SAMPLES) {
                Optional<ThreadImage> thread = copy.computeFor(tid, PERIOD);
                if (thread.isEmpty()) {
                    return List.of();
                }
                samples.add(StackSampler.Sample.of(
                        tid, languages.stack(views.of(copy), thread.get(), RuntimeReader.Detail.PLACES)));
            }
        }
        return samples;
    }
}

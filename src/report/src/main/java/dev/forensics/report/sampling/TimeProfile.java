package dev.forensics.report.sampling;

import dev.forensics.debug.probe.TimeWatch;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.report.unwind.Symbolizer;
import dev.forensics.trace.manifest.Manifest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Where a process that was still running spent its time at the end of the window. */
public final class TimeProfile {
    private static final Duration PERIOD = Duration.ofMillis(5);
    private static final Duration LONGEST_REPLAY = Duration.ofSeconds(12);
    private static final long LAST_PART_NS = 1_500_000_000;
    private static final int KEPT_SAMPLES = (int) (LAST_PART_NS / PERIOD.toNanos());
    private static final int FEWEST_SAMPLES = 20;

    private TimeProfile() {}

    /** Empty if it was mostly idle, or only observed. */
    public static Optional<SampledStacks> of(IncidentStreams recording, int pid, Symbolizer symbols, long deadlineNs) {
        return StackSampler.lastStretch(recording.manifest(), pid).flatMap(stretch -> {
            long ownDeadlineNs = System.nanoTime() + Math.min(LONGEST_REPLAY.toNanos(), deadlineNs - System.nanoTime());
            StackSampler sampler = new StackSampler(recording, pid, stretch, LAST_PART_NS, symbols, ownDeadlineNs);
            List<TimeWatch> watches = new ArrayList<>();
            try {
                Optional<String> cut = sampler.play(process -> {
                    watches.add(new TimeWatch(recording, process, PERIOD, sampler));
                    return watches.get(watches.size() - 1);
                });
                return summarise(sampler, stretch, cut, recording.manifest());
            } finally {
                watches.forEach(TimeWatch::close);
            }
        });
    }

    private static Optional<SampledStacks> summarise(
            StackSampler sampler, Manifest.Stretch stretch, Optional<String> cut, Manifest manifest) {
        int all = sampler.samples.size();
        long sampledNs = Math.min(LAST_PART_NS, stretch.endNs() - sampler.fromNs);
        if (all < FEWEST_SAMPLES || all * PERIOD.toNanos() < sampledNs / 5) {
            return Optional.empty();
        }
        List<StackSampler.Sample> last = sampler.samples.subList(Math.max(0, all - KEPT_SAMPLES), all);
        String summary = String.format(
                Locale.ROOT,
                "%d samples of the last %.1f s of CPU time in a replay from %.3f s %s.",
                last.size(),
                last.size() * PERIOD.toNanos() / 1e9,
                Math.max(0, sampler.fromNs - manifest.startNs()) / 1e9,
                cut.map(why -> "on, which did not reach the end: " + why).orElse("to the end"));
        return Optional.of(
                new SampledStacks(summary, last.size(), null, StackSampler.largestShares(last, last.size(), null)));
    }
}

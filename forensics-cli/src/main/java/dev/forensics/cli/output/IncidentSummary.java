package dev.forensics.cli.output;

import dev.forensics.replay.stream.StretchTimes;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.ContainerIdentity;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.CheckpointInfo;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.OutputMatch;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A manifest as {@code info} shows it. Times of day are UTC, and {@code atSeconds} counts from the start of the window.
 *
 * @param pid the process that crashed, else the oldest that still ran; {@code end} is its end
 * @param missingCpuFeatures those of {@code cpuFeatures} that this machine lacks
 */
public record IncidentSummary(
        String service,
        @Nullable ContainerIdentity container,
        String trigger,
        @Nullable Match output,
        @Nullable Integer pid,
        Ending end,
        String startTime,
        String endTime,
        double recordedSeconds,
        double exactSeconds,
        double observedSeconds,
        boolean fromStart,
        Machine host,
        List<String> cpuFeatures,
        List<String> missingCpuFeatures,
        long bytes,
        int formatVersion,
        List<RecordedProcess> processes,
        List<Checkpoint> checkpoints,
        List<Stretch> stretches,
        List<Gap> gaps,
        List<String> warnings) {

    /** The line of output for which it was sealed. */
    public record Match(String pattern, String line, int tid, int stream, double atSeconds) {}

    public record Machine(String name, String kernel, String cpuVendor) {}

    public record RecordedProcess(int pid, int parentPid, String executable, List<String> command, Ending end) {}

    /** {@code blurSeconds} is null if its memory is that of one instant, and {@code missingThreads} if none is. */
    public record Checkpoint(
            int number,
            double atSeconds,
            String reason,
            double pauseSeconds,
            List<Position> processes,
            boolean observed,
            @Nullable Double blurSeconds,
            @Nullable Integer missingThreads) {}

    public record Stretch(
            long group,
            String mode,
            double atSeconds,
            double seconds,
            List<Integer> pids,
            String reason,
            long lostEvents) {
        boolean isObserved() {
            return mode.equals(Manifest.Stretch.OBSERVED);
        }
    }

    public record Position(int pid, long events) {}

    /** {@code seconds} is null if the recording never resumed. */
    public record Gap(double atSeconds, @Nullable Double seconds, String cause, List<Integer> pids) {}

    public static IncidentSummary of(IncidentFile file) {
        Manifest manifest = Manifest.decode(file.manifest());
        Manifest.Host host = manifest.host();
        Optional<ProcessInfo> main = manifest.mainProcess();
        return new IncidentSummary(
                manifest.service(),
                manifest.container(),
                manifest.trigger().kind(),
                match(manifest),
                main.map(ProcessInfo::pid).orElse(null),
                Ending.of(main.map(ProcessInfo::end).orElse(null)),
                timeOfDay(manifest.startNs() + host.wallClockOffsetNs()),
                timeOfDay(manifest.endNs() + host.wallClockOffsetNs()),
                Words.toSeconds(manifest.endNs() - manifest.startNs()),
                coveredSeconds(manifest, true),
                coveredSeconds(manifest, false),
                manifest.fromStart(),
                new Machine(host.name(), host.kernel(), host.cpuVendor()),
                host.cpuFeatures(),
                host.featuresMissingHere(),
                file.size(),
                file.formatVersion(),
                manifest.processes().stream().map(IncidentSummary::process).toList(),
                IntStream.range(0, manifest.checkpoints().size())
                        .mapToObj(index -> checkpoint(manifest, index))
                        .toList(),
                manifest.stretches().stream()
                        .map(stretch -> stretch(manifest, stretch))
                        .toList(),
                manifest.gaps().stream().map(gap -> gap(manifest, gap)).toList(),
                manifest.warnings().stream().map(Manifest.Warning::text).toList());
    }

    private static @Nullable Match match(Manifest manifest) {
        OutputMatch match = manifest.trigger().output();
        return match == null
                ? null
                : new Match(
                        match.pattern(),
                        match.line(),
                        match.tid(),
                        match.stream(),
                        Words.toSeconds(match.timeNs() - manifest.startNs()));
    }

    private static RecordedProcess process(ProcessInfo process) {
        return new RecordedProcess(
                process.pid(), process.parentPid(), process.executable(), process.command(), Ending.of(process.end()));
    }

    private static Checkpoint checkpoint(Manifest manifest, int index) {
        CheckpointInfo checkpoint = manifest.checkpoints().get(index);
        return new Checkpoint(
                index + 1,
                Words.toSeconds(checkpoint.timeNs() - manifest.startNs()),
                checkpoint.reason(),
                Words.toSeconds(checkpoint.pauseNs()),
                checkpoint.processes().stream()
                        .map(at -> new Position(at.pid(), at.events()))
                        .toList(),
                checkpoint.observed(),
                checkpoint.blurNs() > 0 ? Words.toSeconds(checkpoint.blurNs()) : null,
                checkpoint.missingThreads() > 0 ? checkpoint.missingThreads() : null);
    }

    private static Stretch stretch(Manifest manifest, Manifest.Stretch stretch) {
        return new Stretch(
                stretch.stream(),
                stretch.isExact() ? Manifest.Stretch.EXACT : Manifest.Stretch.OBSERVED,
                Words.toSeconds(stretch.startNs() - manifest.startNs()),
                Words.toSeconds(Math.max(0, stretch.endNs() - stretch.startNs())),
                stretch.pids(),
                stretch.reason(),
                stretch.lostEvents());
    }

    private static double coveredSeconds(Manifest manifest, boolean isExact) {
        return Words.toSeconds(StretchTimes.coveredNs(manifest.stretches().stream()
                .filter(stretch -> stretch.isExact() == isExact)
                .toList()));
    }

    private static Gap gap(Manifest manifest, Manifest.Gap gap) {
        return new Gap(
                Words.toSeconds(gap.startNs() - manifest.startNs()),
                gap.endNs() == 0 ? null : Words.toSeconds(gap.endNs() - gap.startNs()),
                gap.cause(),
                gap.pids());
    }

    private static String timeOfDay(long epochNs) {
        return Instant.EPOCH.plusNanos(epochNs).truncatedTo(ChronoUnit.MILLIS).toString();
    }
}

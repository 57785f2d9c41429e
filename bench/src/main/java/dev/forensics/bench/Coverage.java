package dev.forensics.bench;

import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.Gap;
import dev.forensics.trace.manifest.Manifest.Stretch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;

/**
 * What the daemon recorded of the measured time, by a snapshot after each turn, so that idle time between turns does not
 * count. A millisecond is recorded if no group is in a gap, and exact if none is observed either.
 */
final class Coverage {
    static final String COLUMNS = "recorded | exact | observed events lost | checkpoints | daemon CPU, peak MiB";

    private static final Set<String> REASONS_OF_A_START_OR_END = Set.of("exec", "fork", "attach", "final");

    private record Snapshot(Path file, long startNs, Period measured, boolean hasExactStretch) {}

    /** A turn of work under the daemon, which gives the time that counts. */
    interface Work {
        Period run() throws IOException, InterruptedException;
    }

    private final Workspace workspace;
    private final PrivateDaemon daemon;
    private final List<Snapshot> snapshots = new ArrayList<>();
    private long measuredMs;
    private long recordedMs;
    private long exactMs;
    private long checkpoints;
    private long lostEvents;
    private double daemonCpuSeconds;

    Coverage(Workspace workspace, PrivateDaemon daemon) {
        this.workspace = workspace;
        this.daemon = daemon;
    }

    /** The snapshot's checkpoint also keeps the daemon's work on this turn out of the native turn that follows. */
    Period measure(Work work) throws IOException, InterruptedException {
        long lostBefore = daemon.service().path("lost_events").asLong();
        double cpuBefore = daemon.cpuSeconds();
        Period period = work.run();
        daemonCpuSeconds += daemon.cpuSeconds() - cpuBefore;
        Path snapshot = daemon.snapshot();
        lostEvents += daemon.service().path("lost_events").asLong() - lostBefore;
        try (IncidentFile file = IncidentFile.open(snapshot)) {
            Manifest manifest = Manifest.decode(file.manifest());
            count(manifest, period);
            snapshots.add(new Snapshot(
                    snapshot,
                    manifest.startNs(),
                    period,
                    manifest.stretches().stream().anyMatch(Stretch::isExact)));
        }
        return period;
    }

    private void count(Manifest manifest, Period period) {
        BitSet recorded = new BitSet();
        BitSet observed = new BitSet();
        for (Stretch stretch : manifest.stretches()) {
            (stretch.isExact() ? recorded : observed)
                    .set(period.millisecondOf(stretch.startNs()), period.millisecondOf(stretch.endNs()));
        }
        recorded.or(observed);
        for (Gap gap : manifest.gaps()) {
            long endNs = gap.endNs() == 0 ? period.endNs() : gap.endNs();
            recorded.clear(period.millisecondOf(gap.startNs()), period.millisecondOf(endNs));
        }
        measuredMs += period.millisecondOf(period.endNs());
        recordedMs += recorded.cardinality();
        recorded.andNot(observed);
        exactMs += recorded.cardinality();
        checkpoints += manifest.checkpoints().stream()
                .filter(one -> period.contains(one.timeNs()) && !REASONS_OF_A_START_OR_END.contains(one.reason()))
                .count();
    }

    boolean hasCheckpoint() {
        return checkpoints > 0;
    }

    /** Needs the daemon to be running still. */
    String cells() throws IOException {
        return String.format(
                "%.1f%% | %.1f%% | %d | %d in %.0f s | %.0f%%, %.0f",
                100.0 * recordedMs / measuredMs,
                100.0 * exactMs / measuredMs,
                lostEvents,
                checkpoints,
                measuredMs / 1e3,
                100 * daemonCpuSeconds / (measuredMs / 1e3),
                daemon.peakMebibytes());
    }

    /** Fails if an exact stretch of the measured time diverges. Windows overlap, so one may do for several turns. */
    void replay() throws IOException, InterruptedException {
        long replayedFromNs = Long.MAX_VALUE;
        for (int index = snapshots.size() - 1; index >= 0 && workspace.options.replays(); index--) {
            Snapshot snapshot = snapshots.get(index);
            if (snapshot.hasExactStretch && snapshot.measured.startNs() < replayedFromNs) {
                workspace.run(List.of(Workspace.FORENSICS, "replay", "--json", snapshot.file.toString()));
                replayedFromNs = snapshot.startNs;
            }
        }
    }
}

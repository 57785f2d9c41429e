package dev.forensics.replay;

import dev.forensics.linux.ForensicsException;
import dev.forensics.replay.stream.ProcessAncestry;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.CheckpointInfo;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The part of an incident that {@link ReplayOptions} ask for. */
final class ReplayScope {
    private final Manifest manifest;
    private final int pid;
    private final Set<Long> skippedCheckpoints;
    private final Optional<ProcessInfo> mainProcess;
    private final ProcessAncestry lineage;
    private final long startNs;

    ReplayScope(Manifest manifest, ReplayOptions options) {
        this.manifest = manifest;
        this.pid = options.pid();
        List<CheckpointInfo> checkpoints = manifest.checkpoints();
        if (options.fromCheckpoint() < 0 || options.fromCheckpoint() > checkpoints.size()) {
            throw new ForensicsException("there is no checkpoint " + options.fromCheckpoint()
                    + ": the incident has 1 to " + checkpoints.size() + ".");
        }
        int skipped = Math.max(0, options.fromCheckpoint() - 1);
        this.skippedCheckpoints =
                checkpoints.subList(0, skipped).stream().map(CheckpointInfo::id).collect(Collectors.toSet());
        this.startNs =
                skipped == 0 ? manifest.startNs() : checkpoints.get(skipped).timeNs();
        this.mainProcess = pid == 0 ? manifest.mainProcess() : Optional.of(manifest.processWithPid(pid));
        this.lineage = ProcessAncestry.of(manifest, pid);
    }

    Optional<ProcessInfo> mainProcess() {
        return mainProcess;
    }

    long startNs() {
        return startNs;
    }

    boolean isFromStart() {
        return manifest.fromStart() && skippedCheckpoints.isEmpty();
    }

    boolean skips(long checkpoint) {
        return skippedCheckpoints.contains(checkpoint);
    }

    boolean needs(int process) {
        return pid == 0 || lineage.pids().contains(process);
    }

    boolean showsOutputOf(int process) {
        return pid == 0 || pid == process;
    }

    List<Manifest.Gap> gaps() {
        return manifest.gaps().stream()
                .filter(gap -> (gap.endNs() == 0 || gap.endNs() > startNs)
                        && gap.pids().stream().anyMatch(this::showsOutputOf))
                .toList();
    }
}

package dev.forensics.replay;

import dev.forensics.linux.ForensicsException;
import dev.forensics.replay.stream.ProcessAncestry;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.CheckpointInfo;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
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

    /** Those that replay can run. Format 1 lists a forked child that has no checkpoint only through its parent's. */
    List<Manifest.Stretch> exactStretches() {
        boolean isListed =
                manifest.stretches().stream().anyMatch(stretch -> stretch.pids().contains(pid));
        return stretches(true, isListed ? this::showsOutputOf : this::needs);
    }

    List<Manifest.Stretch> observedStretches() {
        return stretches(false, this::showsOutputOf);
    }

    /** Cut to the part of the window that was asked for, and to the life of a chosen process. */
    private List<Manifest.Stretch> stretches(boolean isExact, Predicate<Integer> isWanted) {
        Optional<ProcessInfo> chosen = mainProcess.filter(process -> pid != 0);
        long fromNs = Math.max(startNs, chosen.map(ProcessInfo::startNs).orElse(startNs));
        long untilNs = chosen.map(ProcessInfo::end).map(Manifest.End::timeNs).orElse(manifest.endNs());
        return manifest.stretches().stream()
                .filter(stretch -> stretch.isExact() == isExact
                        && (pid == 0 || stretch.pids().stream().anyMatch(isWanted)))
                .filter(stretch ->
                        (stretch.endNs() > fromNs || stretch.startNs() >= fromNs) && stretch.startNs() <= untilNs)
                .map(stretch -> stretch.during(Math.max(stretch.startNs(), fromNs), Math.min(stretch.endNs(), untilNs)))
                .toList();
    }

    /** Whether the last that was recorded of a process was only observed. */
    boolean endsObserved(int process) {
        return manifest.stretches().stream()
                .filter(stretch -> stretch.pids().contains(process))
                .reduce((earlier, later) -> later)
                .filter(last -> !last.isExact())
                .isPresent();
    }

    ForensicsException nothingToReplay() {
        if (observedStretches().isEmpty()) {
            return new ForensicsException(
                    "there is nothing to replay: the incident holds no checkpoint to start from.");
        }
        return new ForensicsException(
                "there is no exact stretch to replay: " + (pid == 0 ? "the window" : "process " + pid)
                        + " was only observed" + (skippedCheckpoints.isEmpty() ? "" : " from that checkpoint on")
                        + ". Use 'forensics report', 'forensics events', 'forensics core' or 'forensics replay --gdb'.");
    }

    List<Manifest.Gap> gaps() {
        return manifest.gaps().stream()
                .filter(gap -> (gap.endNs() == 0 || gap.endNs() > startNs)
                        && gap.pids().stream().anyMatch(this::showsOutputOf))
                .toList();
    }
}

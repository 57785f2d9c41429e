package dev.forensics.replay;

import dev.forensics.replay.engine.Divergence;
import dev.forensics.replay.stream.StretchTimes;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.End;
import dev.forensics.trace.manifest.Manifest.Gap;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** What a replay, or a part of it, has found. */
final class ReplayTally {
    final List<Divergence> divergences = new ArrayList<>();
    final Set<Long> finishedProcesses = new HashSet<>();
    long events;
    int checkpointsVerified;
    boolean hasStarted;

    void add(ReplayTally later) {
        divergences.addAll(later.divergences);
        finishedProcesses.addAll(later.finishedProcesses);
        events += later.events;
        checkpointsVerified += later.checkpointsVerified;
        hasStarted |= later.hasStarted;
    }

    ReplayResult toResult(Manifest manifest, ReplayScope scope, long elapsedNs) {
        if (!hasStarted) {
            throw scope.nothingToReplay();
        }
        List<Gap> gaps = scope.gaps();
        Optional<ProcessInfo> main = scope.mainProcess();
        int pid = main.map(ProcessInfo::pid).orElse(0);
        End end = main.map(ProcessInfo::end).orElse(null);
        boolean isEndUnreachable = end != null
                ? !end.isExact()
                : scope.endsObserved(pid)
                        || gaps.stream()
                                .anyMatch(gap -> gap.endNs() == 0 && gap.pids().contains(pid));
        return new ReplayResult(
                List.copyOf(divergences),
                events,
                checkpointsVerified,
                gaps.size(),
                scope.observedStretches().size(),
                scope.isFromStart(),
                !isEndUnreachable
                        && main.isPresent()
                        && finishedProcesses.contains(main.get().serial()),
                Math.max(0, manifest.endNs() - scope.startNs()) / 1e9,
                StretchTimes.coveredNs(scope.exactStretches()) / 1e9,
                StretchTimes.coveredNs(scope.observedStretches()) / 1e9,
                elapsedNs / 1e9,
                end);
    }
}

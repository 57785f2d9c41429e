package dev.forensics.daemon.service;

import dev.forensics.daemon.host.ProcessId;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** The role and the true age of each recorded process, by the pid that it sees itself. Any thread may call it. */
final class ProcessRoles {
    record Standing(IncidentTriggers.Role role, long bornNs) {}

    private final Map<Integer, Standing> standings = new ConcurrentHashMap<>();
    private List<ProcessId> lastSeen = List.of();

    void noteLaunch(int pid) {
        standings.put(ownPid(pid), new Standing(IncidentTriggers.Role.MAIN, System.nanoTime()));
    }

    /** A process that fails as it starts may be gone before the next update. */
    void whileAttaching(ProcessId root, boolean isFirst, Runnable attach) {
        int pid = ownPid(root.pid());
        Standing standing = new Standing(
                isFirst ? IncidentTriggers.Role.MAIN : IncidentTriggers.Role.SIBLING,
                System.nanoTime() - root.age().toNanos());
        standings.putIfAbsent(pid, standing);
        try {
            attach.run();
        } catch (RuntimeException e) {
            standings.remove(pid, standing);
            throw e;
        }
    }

    synchronized void update(List<ProcessId> processes) {
        if (processes.equals(lastSeen)) {
            return;
        }
        lastSeen = processes;
        Set<Integer> pids = processes.stream().map(ProcessId::pid).collect(Collectors.toSet());
        Set<Integer> roots = pids.stream()
                .filter(pid -> !pids.contains(ProcessId.parentOf(pid)))
                .collect(Collectors.toSet());
        Optional<ProcessId> oldest = processes.stream()
                .filter(process -> roots.contains(process.pid()))
                .min(Comparator.comparingLong(ProcessId::startTicks).thenComparingInt(ProcessId::pid));
        for (ProcessId process : processes) {
            IncidentTriggers.Role role = oldest.equals(Optional.of(process))
                    ? IncidentTriggers.Role.MAIN
                    : roots.contains(process.pid()) ? IncidentTriggers.Role.SIBLING : IncidentTriggers.Role.CHILD;
            standings.merge(
                    ownPid(process.pid()),
                    new Standing(role, System.nanoTime() - process.age().toNanos()),
                    (known, now) -> known.role == IncidentTriggers.Role.MAIN ? known : now);
        }
    }

    /** A process that came and went between two updates is a child. */
    Standing takeOut(ProcessInfo ended) {
        return Objects.requireNonNullElse(
                standings.remove(ended.pid()), new Standing(IncidentTriggers.Role.CHILD, ended.startNs()));
    }

    private static int ownPid(int pid) {
        return ProcFiles.statusNumber(pid, "NSpid");
    }
}

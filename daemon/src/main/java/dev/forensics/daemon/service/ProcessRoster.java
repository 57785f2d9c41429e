package dev.forensics.daemon.service;

import dev.forensics.daemon.host.ProcessId;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The processes of a service: those that are recorded, and launchers that are about to be. Needs the service's lock. */
final class ProcessRoster {
    private static final Duration LAUNCH_DEADLINE = Duration.ofSeconds(30);

    private final Map<ProcessId, Long> launchTimesNs = new HashMap<>();
    private List<ProcessId> processes = List.of();

    List<ProcessId> processes() {
        return processes;
    }

    boolean isLaunching(ProcessId process) {
        return launchTimesNs.containsKey(process);
    }

    void noteLaunch(ProcessId process) {
        launchTimesNs.put(process, System.nanoTime());
    }

    void forgetLaunches() {
        launchTimesNs.clear();
    }

    void update(List<Integer> recorded) {
        long nowNs = System.nanoTime();
        launchTimesNs
                .entrySet()
                .removeIf(launch -> recorded.contains(launch.getKey().pid())
                        || nowNs - launch.getValue() > LAUNCH_DEADLINE.toNanos()
                        || !launch.getKey().stillRuns());
        List<Integer> all = Stream.concat(
                        recorded.stream(), launchTimesNs.keySet().stream().map(ProcessId::pid))
                .sorted()
                .toList();
        if (!all.equals(pids())) {
            processes = all.stream().flatMap(pid -> ProcessId.of(pid).stream()).toList();
        }
    }

    private List<Integer> pids() {
        return processes.stream().map(ProcessId::pid).toList();
    }
}

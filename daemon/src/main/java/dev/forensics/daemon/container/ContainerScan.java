package dev.forensics.daemon.container;

import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.host.Posix;
import dev.forensics.daemon.host.ProcessId;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.TaskStat;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;

/** The running containers. It looks at each process once, or until that has run a program of its own. */
final class ContainerScan {
    private static final Logger LOG = Log.of(ContainerScan.class);
    private static final Duration SHORTEST_WAIT = Duration.ofMillis(10);
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(30);
    /** For so long a process that has only forked may still pass from runc to the monitor. */
    private static final Duration BEING_CREATED = Duration.ofSeconds(10);

    /** A runtime that hangs must not hold up the daemon's start once for each of its containers. */
    private static final Duration LONGEST_TURN = Duration.ofSeconds(10);

    private static final int FIRST_WARNED_FAILURE = 3;

    private record Due(long atNs, int failures) {}

    private final RuntimeSockets sockets;
    private final PodmanLookup podman;
    private final Map<Integer, RunningContainer> running = new HashMap<>();
    private final Map<Integer, Due> undecided = new HashMap<>();
    private final Map<String, Integer> initsByMounts = new HashMap<>();
    private Set<Integer> seen = Set.of();
    private boolean needsLabels;
    private boolean hasChanged;

    ContainerScan(Vertx vertx) {
        sockets = new RuntimeSockets(vertx);
        podman = new PodmanLookup(sockets);
    }

    /** The oldest first. */
    List<RunningContainer> running() {
        return running.values().stream()
                .sorted(Comparator.comparingLong(container -> container.init().startTicks()))
                .toList();
    }

    void setNeedsLabels(boolean needs) {
        if (needs && !needsLabels) {
            running.keySet().forEach(pid -> lookAgain(pid, Duration.ZERO, 0));
        }
        needsLabels = needs;
    }

    void listProcesses() {
        Set<Integer> pids = new HashSet<>(ProcFiles.allProcesses());
        pids.stream().filter(pid -> !seen.contains(pid)).forEach(pid -> lookAgain(pid, Duration.ZERO, 0));
        seen = pids;
        undecided.keySet().retainAll(pids);
        initsByMounts.values().retainAll(pids);
        hasChanged |= running.keySet().retainAll(pids);
    }

    /** Returns whether {@link #running} has changed since the last call. */
    boolean lookAtDue() {
        long beganNs = System.nanoTime();
        Map.copyOf(undecided).forEach((pid, due) -> {
            if (beganNs - due.atNs >= 0 && System.nanoTime() - beganNs < LONGEST_TURN.toNanos()) {
                undecided.remove(pid);
                TaskStat.of(pid)
                        .filter(stat -> !stat.hasProcessEnded())
                        .ifPresent(stat -> look(pid, stat, due.failures));
            }
        });
        boolean wasChanged = hasChanged;
        hasChanged = false;
        return wasChanged;
    }

    long timeToNextLookNs() {
        long nowNs = System.nanoTime();
        return undecided.values().stream()
                .mapToLong(due -> due.atNs - nowNs)
                .min()
                .orElse(Long.MAX_VALUE);
    }

    private void look(int pid, TaskStat stat, int failures) {
        ProcessId process = new ProcessId(pid, stat.startTicks());
        Optional<Monitor> monitor = Monitor.of(stat.parent());
        if (stat.isOnlyForked()) {
            awaitExec(process, stat.parent(), monitor.isPresent());
        } else if (monitor.isPresent() && !hasJoinedAnother(pid) && !isDaemonsOwn(pid)) {
            identify(monitor.get(), process, failures);
        }
    }

    private static boolean isDaemonsOwn(int pid) {
        return ProcessId.lineOf(Posix.PID).anyMatch(own -> own == pid);
    }

    /** A health check does, every few seconds, and is not worth a search among the bundles. */
    private boolean hasJoinedAnother(int pid) {
        String mounts = mountsOf(pid);
        Integer init = initsByMounts.get(mounts);
        return init != null && init != pid && mountsOf(init).equals(mounts);
    }

    private static String mountsOf(int pid) {
        return ProcFiles.link(pid, "ns/mnt");
    }

    /** Until its exec, a container's first process is the runtime's, with the runtime's privileges. */
    private void awaitExec(ProcessId process, int parent, boolean isUnderMonitor) {
        Duration age = process.age();
        boolean isYoung = age.compareTo(BEING_CREATED) < 0;
        boolean isInit = ProcFiles.statusNumber(process.pid(), "NSpid") == 1;
        if (isUnderMonitor || isInit) {
            lookAgain(process.pid(), isYoung ? SHORTEST_WAIT.plus(age.dividedBy(50)) : Duration.ofSeconds(1), 0);
        } else if (isYoung
                && ProcessId.lineOf(parent)
                        .limit(3)
                        .anyMatch(above -> Monitor.of(above).isPresent())) {
            lookAgain(process.pid(), SHORTEST_WAIT.plus(age), 0);
        }
    }

    private void identify(Monitor monitor, ProcessId process, int failures) {
        Duration wait = SHORTEST_WAIT.multipliedBy(10L << Math.min(failures, 10));
        wait = wait.compareTo(LONGEST_WAIT) < 0 ? wait : LONGEST_WAIT;
        try {
            Optional<RunningContainer> found = monitor.isConmon()
                    ? podman.find(monitor, process, needsLabels)
                    : new ContainerdLookup(sockets, monitor).find(process);
            if (found.isPresent() && !found.get().equals(running.put(process.pid(), found.get()))) {
                LOG.debug("process {} is {}", process.pid(), found.get().identity());
                initsByMounts.put(mountsOf(process.pid()), process.pid());
                hasChanged = true;
            }
            if (found.isPresent() && found.get().lacksLabels()) {
                lookAgain(process.pid(), wait, failures + 1);
            }
        } catch (ForensicsException e) {
            if (failures == FIRST_WARNED_FAILURE) {
                LOG.warn("cannot tell yet which container process {} is: {}", process.pid(), Failures.reason(e));
            }
            lookAgain(process.pid(), wait, failures + 1);
        }
    }

    private void lookAgain(int pid, Duration wait, int failures) {
        undecided.put(pid, new Due(System.nanoTime() + wait.toNanos(), failures));
    }
}

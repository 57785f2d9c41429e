package dev.forensics.daemon.service;

import dev.forensics.daemon.config.ServiceConfig;
import dev.forensics.daemon.host.ProcessId;
import dev.forensics.daemon.selector.ProcessSelector;
import dev.forensics.daemon.selector.ProcessTable;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.slf4j.Logger;

/** Which of a service's processes to attach next, and why others could not be. Other threads only read. */
final class AttachCandidates {
    private static final Logger LOG = Log.of(AttachCandidates.class);
    private static final Duration RETRY_AFTER = Duration.ofSeconds(30);
    /** A process that has just started may be in the middle of an exec, or be a wrapper that leaves the recording. */
    private static final Duration STARTING = Duration.ofSeconds(2);

    private static final int EARLY_ATTEMPTS = 3;

    private final String service;
    private final Map<ProcessId, String> failures = new ConcurrentHashMap<>();
    /** Successes too, so that a process that keeps leaving the recording is not stopped every second. */
    private final Map<ProcessId, Long> lastAttemptsNs = new ConcurrentHashMap<>();

    private final Map<ProcessId, Integer> earlyAttempts = new HashMap<>();

    AttachCandidates(String service) {
        this.service = service;
    }

    /** Children come with their parents, and are left out. */
    List<ProcessId> due(
            ServiceConfig config, List<ProcessTable.Entry> table, Predicate<Integer> isTaken, List<Integer> recorded) {
        ProcessSelector selector = config.selector();
        if (selector == null) {
            return List.of();
        }
        Integer user = config.user();
        List<Integer> found = selector.find(table).stream()
                .filter(pid -> !isTaken.test(pid) && (user == null || user == ProcessId.userOf(pid)))
                .toList();
        LOG.trace("{}: {} selects {}, and {} are recorded", service, selector.describe(), found, recorded);
        boolean mayBeHelper = selector.includesHelpers()
                && !found.isEmpty()
                && recorded.stream().anyMatch(pid -> ProcessId.of(pid).isPresent());
        return found.stream()
                .flatMap(pid -> ProcessId.of(pid).stream())
                .filter(process -> !lastAttemptsNs.containsKey(process))
                .filter(process -> {
                    int parent = ProcessId.parentOf(process.pid());
                    return failures.containsKey(process)
                            || hasFailed(parent)
                            || !(found.contains(parent) || recorded.contains(parent));
                })
                .filter(process -> YoungProcesses.isReady(process, mayBeHelper) && selector.matches(process.pid()))
                .toList();
    }

    private boolean hasFailed(int pid) {
        return failures.keySet().stream().anyMatch(process -> process.pid() == pid);
    }

    /** Whether it is left alone for now. */
    boolean wasTried(ProcessId process) {
        return lastAttemptsNs.containsKey(process);
    }

    /** Anyone may run an executable, and must not get into another user's arena that way. */
    static void requireSameUser(ServiceConfig config, int pid, List<Integer> recorded) {
        ProcessSelector selector = config.selector();
        if (selector != null
                && selector.isOpenToAnyUser()
                && !recorded.contains(ProcessId.parentOf(pid))
                && recorded.stream()
                        .filter(other -> !recorded.contains(ProcessId.parentOf(other)))
                        .map(ProcessId::userOf)
                        .anyMatch(user -> user != -1 && user != ProcessId.userOf(pid))) {
            throw new ForensicsException(
                    "another user's process has the same executable. Set `user` to say whose is meant.");
        }
    }

    /** True if the next attempt may follow at once. */
    boolean noteAttempt(ProcessId process) {
        boolean isEarly =
                process.age().compareTo(STARTING) < 0 && earlyAttempts.merge(process, 1, Integer::sum) < EARLY_ATTEMPTS;
        if (!isEarly) {
            lastAttemptsNs.put(process, System.nanoTime());
        }
        return isEarly;
    }

    void noteFailure(ProcessId process, String reason) {
        lastAttemptsNs.put(process, System.nanoTime());
        if (!reason.equals(failures.put(process, reason))) {
            LOG.warn("{}: cannot record process {}: {}", service, process.pid(), reason);
        }
    }

    void update(List<Integer> recorded) {
        failures.keySet().removeIf(process -> recorded.contains(process.pid()) || !process.stillRuns());
        earlyAttempts.keySet().removeIf(process -> process.age().compareTo(STARTING) >= 0);
        lastAttemptsNs.values().removeIf(timeNs -> System.nanoTime() - timeNs > RETRY_AFTER.toNanos());
    }

    void clear() {
        failures.clear();
        lastAttemptsNs.clear();
    }

    Optional<String> problem() {
        return failures.entrySet().stream()
                .map(failure -> "cannot record process " + failure.getKey().pid() + ": " + failure.getValue())
                .findFirst();
    }
}

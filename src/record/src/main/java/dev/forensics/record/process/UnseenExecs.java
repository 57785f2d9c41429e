package dev.forensics.record.process;

import dev.forensics.agent.Abi;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.Credentials;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.TraceAccess;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.inject.Privileges;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Takes back the programs that were started while no recorder answered, and so have no agent. */
public final class UnseenExecs {
    /** An exec that has been counted may not have happened yet, so the search waits, and is made twice. */
    private static final long SEARCH_DELAY_NS = 500_000_000;

    private static final int SEARCHES = 2;
    private static final long SLOW_FOR_NS = 1_000_000_000;

    private final RecordedService service;
    private final Execs execs;
    private final Admission admission;
    private int unseenExecs;
    private int searchesLeft;
    private long nextSearchNs;
    private int slowFindings;
    private long slowUntilNs = System.nanoTime();

    public UnseenExecs(RecordedService service, Execs execs, Admission admission) {
        this.admission = admission;
        this.service = service;
        this.execs = execs;
    }

    /** A recorder that is short of CPU time would hold the process in its ptrace stops for too long. */
    boolean mayAttach(long nowNs) {
        return nowNs - slowUntilNs >= 0;
    }

    public boolean isSearching() {
        return searchesLeft > 0;
    }

    public void collect(long nowNs) {
        int findings = service.arena.lifeSigns().slowFindings();
        if (findings != slowFindings) {
            slowFindings = findings;
            slowUntilNs = nowNs + SLOW_FOR_NS;
        }
        if (service.arena.unseenExecs() != unseenExecs) {
            unseenExecs = service.arena.unseenExecs();
            nextSearchNs = searchesLeft == 0 ? nowNs + SEARCH_DELAY_NS : nextSearchNs;
            searchesLeft = SEARCHES;
        }
        if (searchesLeft > 0
                && nowNs - nextSearchNs >= 0
                && mayAttach(nowNs)
                && nowNs - service.suspendedUntilNs >= 0) {
            search();
            searchesLeft--;
            nextSearchNs = System.nanoTime() + SEARCH_DELAY_NS;
        }
    }

    private void search() {
        Map<Integer, List<Integer>> children = ProcFiles.allProcesses().stream()
                .collect(Collectors.groupingBy(pid -> ProcFiles.statusNumber(pid, "PPid")));
        Deque<RecordedProcess> parents = new ArrayDeque<>(service.allProcesses());
        Set<Integer> known = parents.stream().map(process -> process.pid).collect(Collectors.toSet());
        for (RecordedProcess parent; (parent = parents.poll()) != null; ) {
            for (int pid : children.getOrDefault(parent.pid, List.of())) {
                if (parent.leavesBecause == null && !known.contains(pid) && !execs.watches(pid) && lacksAgent(pid)) {
                    takeIn(pid, parent.credentials).ifPresent(parents::add);
                }
            }
        }
    }

    private static boolean lacksAgent(int pid) {
        List<MapsEntry> maps = MapsEntry.parse(ProcFiles.bytes(pid, "maps"));
        return !maps.isEmpty() && maps.stream().noneMatch(entry -> entry.start() == Abi.ARENA_START);
    }

    /** A program that has given up root is hidden from its user just as a setuid one is. */
    private static boolean hasGainedNothing(Credentials origin, int pid) {
        return Credentials.of(pid)
                        .filter(now -> TraceAccess.hasGainedNothing(origin, now))
                        .isPresent()
                || (origin.isOnly(0, 0) && Privileges.beganAsRoot(pid, origin.userNamespaces()));
    }

    /** Nobody saw what the exec did to its privileges, so it is only taken back if it has no more than {@code origin}. */
    Optional<RecordedProcess> takeIn(int pid, Optional<Credentials> origin) {
        try {
            return Optional.of(
                    admission.attach(pid, stopped -> origin.isPresent() && hasGainedNothing(origin.get(), stopped)));
        } catch (ForensicsException e) {
            if (!ProcFiles.link(pid, "exe").isEmpty()) {
                service.journal.warn("process " + pid + " ran on unrecorded: " + e.getMessage(), "");
            }
            return Optional.empty();
        }
    }
}

package dev.forensics.daemon.watch;

import dev.forensics.daemon.host.Background;
import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.selector.ProcessSelector;
import dev.forensics.daemon.selector.ProcessTable;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.linux.proc.ExecEvents;
import dev.forensics.linux.sys.CpuClock;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Inotify;
import dev.forensics.linux.sys.PollSet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;

/** The thread that sleeps until the kernel hints at a new process, and then has it attached. */
public final class StartWatch {
    private static final Logger LOG = Log.of(StartWatch.class);

    /** A mount, for one, changes the places without an event. */
    private static final long RENEWAL_NS = 300_000_000_000L;

    /** A reload may have opened the connector meanwhile. */
    private static final long LONGEST_SLEEP_NS = 5_000_000_000L;

    /** Who has the services. It is called on the watch's thread. */
    public interface Taker {
        /** Whether a process of that selector has yet to be attached. */
        boolean wants(ProcessSelector selector, int pid);

        /** Returns at once, and may do nothing. */
        void attachSoon(ProcessSelector selector, List<ProcessTable.Entry> processes);
    }

    private final Taker taker;
    private final Inotify inotify = new Inotify();
    private final WatchedPlaces places = new WatchedPlaces(inotify);
    /** Whatever happens to the places, the thread takes a twentieth of a core. */
    private final WorkBudget allWork = new WorkBudget(20, 200_000_000, System.nanoTime());
    /** Most execs are of no selected program. On a machine that has many, inotify and the scan are left. */
    private final WorkBudget execWork = new WorkBudget(2000, 50_000_000, System.nanoTime());

    private final Map<ProcessSelector, Alert> alerts = new HashMap<>();
    private Set<ProcessSelector> selectors = Set.of();
    private Optional<ExecEvents> execs = Optional.empty();
    private long renewedNs = System.nanoTime();

    private StartWatch(Taker taker) {
        this.taker = taker;
    }

    /** Empty, with a warning, if the kernel refuses. */
    public static Optional<StartWatch> start(Set<ProcessSelector> selectors, Taker taker) {
        try {
            StartWatch watch = new StartWatch(taker);
            watch.watchOnly(selectors);
            Background.threads("starts").newThread(watch::run).start();
            return Optional.of(watch);
        } catch (ForensicsException e) {
            LOG.warn("new processes are only found by a scan each second: {}", Failures.reason(e));
            return Optional.empty();
        }
    }

    /** Whatever starts after this returns is noticed. */
    public synchronized void watchOnly(Set<ProcessSelector> wanted) {
        selectors = wanted;
        alerts.keySet().retainAll(wanted);
        places.watchOnly(wanted);
        renewedNs = System.nanoTime();
        if (execs.isEmpty() && places.awaitsAnyProgram()) {
            execs = ExecEvents.open();
            LOG.debug("the kernel's process connector {}", execs.isPresent() ? "reports execs" : "is not available");
        }
    }

    private void run() {
        CpuClock work = CpuClock.ofThisThread();
        while (true) {
            long beganNs = work.nowNs();
            Background.logFailureOf(() -> {
                Optional<ExecEvents> heeded = heededExecs();
                List<Descriptor> sources = new ArrayList<>(List.of(inotify.descriptor()));
                heeded.ifPresent(events -> sources.add(events.descriptor()));
                new PollSet(sources).await(timeToNextTurnMs());
                if (heeded.isPresent() && takeExecs(heeded.get())) {
                    execWork.spend(work.nowNs() - beganNs, System.nanoTime());
                }
                turn();
            });
            allWork.spend(work.nowNs() - beganNs, System.nanoTime());
            LockSupport.parkNanos(allWork.restNs(System.nanoTime()));
        }
    }

    private synchronized Optional<ExecEvents> heededExecs() {
        return execWork.restNs(System.nanoTime()) == 0 ? execs : Optional.empty();
    }

    private synchronized int timeToNextTurnMs() {
        long nowNs = System.nanoTime();
        long restNs = execWork.restNs(nowNs);
        long leftNs = restNs > 0 ? Math.min(restNs, LONGEST_SLEEP_NS) : LONGEST_SLEEP_NS;
        for (Alert alert : alerts.values()) {
            leftNs = Math.min(leftNs, alert.timeLeftNs(nowNs));
        }
        return leftNs == 0 ? 0 : (int) TimeUnit.NANOSECONDS.toMillis(leftNs) + 1;
    }

    private synchronized void turn() {
        places.takeHints().forEach(this::raise);
        for (ProcessSelector selector : List.copyOf(alerts.keySet())) {
            Alert alert = alerts.get(selector);
            if (alert != null && alert.timeLeftNs(System.nanoTime()) == 0) {
                // A look that throws ends the alert.
                alerts.remove(selector);
                if (alert.noteLook(look(selector, alert), System.nanoTime())) {
                    alerts.put(selector, alert);
                }
            }
        }
        if (System.nanoTime() - renewedNs >= RENEWAL_NS) {
            watchOnly(selectors);
        }
    }

    private Alert raise(ProcessSelector selector) {
        Alert alert = alerts.computeIfAbsent(selector, unused -> new Alert(System.nanoTime()));
        alert.renew(System.nanoTime());
        return alert;
    }

    /** True if there was any. */
    private synchronized boolean takeExecs(ExecEvents events) {
        Set<Integer> pids = new LinkedHashSet<>();
        events.drain(pids::add);
        for (int pid : pids) {
            places.forEachAwaiting(ProcessTable.executableOf(pid), selector -> {
                if (taker.wants(selector, pid)) {
                    raise(selector).pids.add(pid);
                }
            });
        }
        return !pids.isEmpty();
    }

    /** True if a process is still to be attached. */
    private boolean look(ProcessSelector selector, Alert alert) {
        Set<Integer> pids = new LinkedHashSet<>(places.suspectsOf(selector));
        pids.addAll(alert.pids);
        List<ProcessTable.Entry> processes = ProcessTable.read(pids);
        List<Integer> wanted = selector.find(processes).stream()
                .filter(pid -> taker.wants(selector, pid))
                .toList();
        LOG.trace("{} has {} among {} suspects", selector.describe(), wanted, pids.size());
        alert.pids.clear();
        alert.pids.addAll(wanted);
        if (!wanted.isEmpty()) {
            taker.attachSoon(selector, processes);
        }
        return !wanted.isEmpty();
    }
}

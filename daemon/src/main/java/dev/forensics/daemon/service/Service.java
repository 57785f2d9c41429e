package dev.forensics.daemon.service;

import dev.forensics.daemon.config.Selector;
import dev.forensics.daemon.config.ServiceConfig;
import dev.forensics.daemon.host.Background;
import dev.forensics.daemon.host.DataDirectory;
import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.host.Log;
import dev.forensics.daemon.host.Peer;
import dev.forensics.daemon.host.Posix;
import dev.forensics.daemon.host.Refusal;
import dev.forensics.daemon.incident.Incident;
import dev.forensics.daemon.incident.IncidentStore;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.record.RecorderStatus;
import dev.forensics.record.ServiceRecorder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One name, and the processes that are recorded under it.
 *
 * <p>They share an arena and a ring, so whoever may read one of them may read them all. A service therefore has one
 * owner: the administrator if the configuration selects it, else whoever ran or attached it. It passes to another only
 * while it has no process, and then with an empty ring.
 *
 * <p>Changes hold this object's lock. Reports and seals do not, so a restarting service never waits for its own incident.
 */
public final class Service {
    private static final Duration LAUNCH_DEADLINE = Duration.ofSeconds(30);

    private final String name;
    private final boolean isTrial;
    private final Surroundings surroundings;
    private final Path ring;
    private final MemoryFile memory;
    private final Candidates candidates;
    private final AtomicBoolean isBeingTended = new AtomicBoolean();
    /** Launchers that have their answer, and have not been seen among the recorded processes yet. */
    private final Map<ProcessId, Long> launches = new HashMap<>();

    private volatile ServiceConfig config;
    private volatile @Nullable Recording recording;
    private volatile int owner;
    private volatile boolean isDetached;
    private volatile boolean isClosed;
    private volatile long lastUsedNs = System.nanoTime();
    private volatile RecorderStatus earlier = ServiceReport.NOTHING;
    private volatile RecorderStatus latest = ServiceReport.NOTHING;
    private List<ProcessId> processes = List.of();

    Service(String name, ServiceConfig config, int owner, boolean isTrial, Surroundings surroundings) {
        this.name = name;
        this.config = config;
        this.owner = owner;
        this.isTrial = isTrial;
        this.surroundings = surroundings;
        this.ring = isTrial
                ? surroundings.data().newScratchPath()
                : surroundings.data().rings().resolve(name);
        this.memory = new MemoryFile(surroundings.data(), name);
        this.candidates = new Candidates(name);
    }

    String name() {
        return name;
    }

    public int owner() {
        return owner;
    }

    public boolean isTrial() {
        return isTrial;
    }

    ServiceConfig config() {
        return config;
    }

    boolean records(int pid) {
        return latest.pids().contains(pid);
    }

    /** For a trial, the time since it began. */
    Duration idleTime() {
        return Duration.ofNanos(System.nanoTime() - lastUsedNs);
    }

    boolean isIdle() {
        Recording open = recording;
        return latest.pids().isEmpty() && (open == null || !open.hasUnsealedCrash());
    }

    // Starting to record

    synchronized void recover(Remembered left) {
        if (left.deservesIncident()) {
            surroundings
                    .incidents()
                    .storeCrash(
                            name,
                            left.owner(),
                            IncidentStore.LOST,
                            null,
                            file -> ServiceRecorder.sealLeftRing(name, ring, file, IncidentStore.LOST));
        }
        if (!left.bootId().equals(Remembered.THIS_BOOT)) {
            // Its times are on a clock that has started again.
            DataDirectory.delete(ring);
        }
        List<ProcessId> survivors = left.survivors();
        if (!survivors.isEmpty()) {
            resume(survivors);
            Log.info(name + ": resumed recording " + latest.pids().size() + " of " + survivors.size() + " processes");
        }
        refresh();
    }

    /** Nobody watched these meanwhile, so an ordinary user's may have become privileged. */
    private void resume(List<ProcessId> survivors) {
        List<ProcessId> allowed = survivors.stream()
                .filter(process -> ownerFor(process.pid()).mayRecord(process.pid()))
                .toList();
        try {
            recording = open(allowed);
        } catch (ForensicsException e) {
            allowed.forEach(process -> noteFailure(process, e));
            return;
        }
        opened().recorder().together(() -> {
            for (ProcessId process : allowed) {
                if (process.stillRuns() && !status().pids().contains(process.pid())) {
                    tryAttach(process, ownerFor(process.pid()));
                }
            }
        });
    }

    private Peer ownerFor(int pid) {
        return new Peer(pid, owner, ProcFiles.statusNumber(pid, "Gid"));
    }

    private Recording open(List<ProcessId> leftWithAgents) {
        return new Recording(
                new Recording.Identity(name, ring, owner, isTrial),
                surroundings,
                () -> config.settings(),
                () -> Background.run(this::refresh),
                leftWithAgents);
    }

    private Recording opened() {
        if (isClosed) {
            throw Refusal.conflict(name + " is being closed. Try again.");
        }
        Recording open = recording;
        if (open == null) {
            open = open(List.of());
            recording = open;
        }
        return open;
    }

    synchronized void launch(Peer peer) {
        ProcessId process = ProcessId.of(peer.pid())
                .orElseThrow(() -> Refusal.conflict(
                        "the daemon cannot see this process. Run it in the daemon's pid namespace, or one below."));
        requireOwn(peer, peer.pid());
        if (status().pids().contains(peer.pid()) || launches.containsKey(process)) {
            return;
        }
        Selector selector = config.selector();
        boolean isExpected = selector != null && (config.user() != null || Selection.matches(selector, peer.pid()));
        requireConfiguredUser(peer);
        takeFor(isExpected ? Posix.UID : peer.asOwner());
        Recording open = opened();
        open.noteMainProcess(peer.pid());
        open.recorder().recordAtExec(peer.pid());
        launches.put(process, System.nanoTime());
        began();
        Log.info(name + ": recording process " + peer.pid() + " from its start");
    }

    synchronized void attach(int pid, Peer peer) {
        ProcessId process = ProcessId.of(pid).orElseThrow(() -> Refusal.unknown("there is no process " + pid + "."));
        requireOwn(peer, pid);
        requireConfiguredUser(peer);
        takeFor(peer.asOwner());
        attachTree(process, peer);
        began();
    }

    private void began() {
        isDetached = false;
        lastUsedNs = System.nanoTime();
        refresh();
    }

    private static void requireOwn(Peer peer, int pid) {
        if (!peer.mayRecord(pid)) {
            throw Refusal.forbidden("process " + pid + " is not yours, or has privileges that you lack. Ask as root.");
        }
    }

    private void requireConfiguredUser(Peer peer) {
        Integer user = config.user();
        if (user != null && !peer.mayReach(user)) {
            throw Refusal.forbidden("the configuration keeps the name " + name + " for another user. Choose another.");
        }
    }

    private void takeFor(int newOwner) {
        if (newOwner == owner) {
            return;
        }
        refresh();
        if (!processes.isEmpty() || (config.selector() != null && newOwner != Posix.UID)) {
            throw Refusal.forbidden("the service " + name + " belongs to another user. Choose another name.");
        }
        closeRecording(true);
        DataDirectory.delete(ring);
        owner = newOwner;
    }

    private void attachTree(ProcessId root, Peer peer) {
        opened().recorder().together(() -> attachWithDescendants(root, peer));
    }

    private void attachWithDescendants(ProcessId root, Peer peer) {
        attachOne(root, peer);
        Log.info(name + ": attached to process " + root.pid());
        for (int pid : ProcessId.descendantsOf(root.pid())) {
            if (peer.mayRecord(pid) && !status().pids().contains(pid)) {
                ProcessId.of(pid).ifPresent(child -> tryAttach(child, peer));
            }
        }
    }

    private void attachOne(ProcessId process, Peer peer) {
        Recording open = opened();
        if (peer.isAdministrator()) {
            open.recorder().attach(process.pid());
        } else {
            // It may have run a setuid program since it was checked. What was read of it then must reach no incident.
            open.withoutSealing(() -> {
                open.recorder().attach(process.pid());
                if (!process.stillRuns() || !peer.mayRecord(process.pid())) {
                    closeRecording(false);
                    DataDirectory.delete(ring);
                    throw new ForensicsException(
                            "process " + process.pid() + " ended or changed its user while it was being attached.");
                }
            });
        }
    }

    private void tryAttach(ProcessId process, Peer peer) {
        try {
            attachOne(process, peer);
        } catch (ForensicsException e) {
            noteFailure(process, e);
        }
    }

    private void noteFailure(ProcessId process, RuntimeException cause) {
        if (process.stillRuns() && !status().pids().contains(process.pid())) {
            candidates.noteFailure(process, Failures.reason(cause));
        }
    }

    // Every second

    /** Returns at once. A service that is slow to answer skips rounds, and delays no other. */
    void tendSoon(List<ProcessTable.Entry> table, Predicate<Integer> isTaken) {
        if (isBeingTended.compareAndSet(false, true)) {
            Background.run(() -> {
                try {
                    tend(table, isTaken);
                } finally {
                    isBeingTended.set(false);
                }
            });
        }
    }

    private synchronized void tend(List<ProcessTable.Entry> table, Predicate<Integer> isTaken) {
        refresh();
        if (!isDetached && !isClosed) {
            candidates.due(config, table, isTaken, latest.pids()).stream()
                    .filter(process -> !launches.containsKey(process))
                    .forEach(this::select);
        }
    }

    private void select(ProcessId process) {
        try {
            Candidates.requireSameUser(config, process.pid(), latest.pids());
            takeFor(Posix.UID);
            candidates.noteAttempt(process);
            attachTree(process, ownerFor(process.pid()));
        } catch (ForensicsException | Refusal e) {
            noteFailure(process, e);
        }
        refresh();
    }

    private synchronized void refresh() {
        if (isClosed) {
            return;
        }
        List<Integer> pids = status().pids();
        long nowNs = System.nanoTime();
        launches.entrySet()
                .removeIf(launch -> pids.contains(launch.getKey().pid())
                        || nowNs - launch.getValue() > LAUNCH_DEADLINE.toNanos()
                        || !launch.getKey().stillRuns());
        candidates.update(pids);
        List<Integer> all = Stream.concat(
                        pids.stream(), launches.keySet().stream().map(ProcessId::pid))
                .sorted()
                .toList();
        Recording open = recording;
        if (!all.equals(processes.stream().map(ProcessId::pid).toList())) {
            processes = all.stream().flatMap(pid -> ProcessId.of(pid).stream()).toList();
            if (open != null) {
                all.stream()
                        .filter(pid -> !all.contains(ProcessId.parentOf(pid)))
                        .forEach(open::noteMainProcess);
            }
        }
        if (!isTrial) {
            lastUsedNs = processes.isEmpty() ? lastUsedNs : nowNs;
            memory.write(new Remembered(
                    Remembered.THIS_BOOT, owner, processes, open != null && open.hasUnsealedCrash(), false));
        }
    }

    // Reporting

    /** Asks the recorder's thread, and so may take as long as that is busy. */
    RecorderStatus status() {
        Recording open = recording;
        RecorderStatus before = earlier;
        try {
            latest = Totals.add(
                    before,
                    open == null ? ServiceReport.NOTHING : open.recorder().status());
        } catch (ForensicsException ignored) {
            // A reload has just closed that recorder.
        }
        return latest;
    }

    /** As of the last {@link #status}. */
    ServiceReport report() {
        RecorderStatus status = latest;
        Recording open = recording;
        String failure =
                candidates.problem().orElse(open != null && status.pids().isEmpty() ? open.lastWarning() : null);
        ServiceReport.State state;
        if (!status.pids().isEmpty()) {
            state = status.inGap() ? ServiceReport.State.GAP : ServiceReport.State.RECORDING;
        } else if (isDetached) {
            state = ServiceReport.State.DETACHED;
        } else if (failure != null) {
            state = ServiceReport.State.FAILED;
        } else {
            state = config.selector() != null || open == null
                    ? ServiceReport.State.WAITING
                    : ServiceReport.State.STOPPED;
        }
        return new ServiceReport(
                name,
                state,
                status,
                open == null ? 0 : open.longestPauseNs(),
                status.problem() != null ? status.problem() : failure);
    }

    Incident snapshot(Peer peer) {
        Recording open;
        synchronized (this) {
            requireReach(peer);
            open = recording;
        }
        if (open == null) {
            throw Refusal.conflict("nothing of " + name + " has been recorded yet. `forensics status` says why.");
        }
        return open.snapshot();
    }

    /** Again under the lock, since the name may have changed hands. */
    private void requireReach(Peer peer) {
        if (!peer.mayReach(owner)) {
            throw Refusal.forbidden("the service " + name + " belongs to another user.");
        }
    }

    // Ending

    synchronized void detach(Peer peer) {
        requireReach(peer);
        isDetached = true;
        candidates.clear();
        Recording open = recording;
        if (open != null) {
            open.recorder().detach();
        }
        refresh();
        Log.info(name + ": detached by " + peer);
    }

    synchronized Path endTrial(Peer peer) {
        detach(peer);
        Path file = surroundings.data().newScratchPath();
        opened().sealTrial(file);
        return file;
    }

    /** A recorder's settings are fixed, so new ones take a detach and an attach. The ring stays. */
    synchronized void configure(ServiceConfig next) {
        boolean hasLostItsProcesses = config.selector() != null
                && (!config.selector().equals(next.selector()) || !Objects.equals(config.user(), next.user()));
        config = next;
        candidates.clear();
        Recording open = recording;
        if (open != null && !isClosed && (hasLostItsProcesses || open.hasOldSettings())) {
            refresh();
            List<ProcessId> running = processes;
            closeRecording(true);
            if (!hasLostItsProcesses && !running.isEmpty()) {
                resume(running);
            }
            refresh();
        }
    }

    private void closeRecording(boolean sealsPendingCrash) {
        Recording open = recording;
        if (open != null) {
            RecorderStatus last = status();
            recording = null;
            earlier = last;
            open.close(sealsPendingCrash);
            launches.clear();
            status();
        }
    }

    /** For the daemon's stop. The next daemon attaches the same processes again. */
    synchronized void leave() {
        if (isTrial) {
            discard();
        } else if (!isClosed) {
            refresh();
            isClosed = true;
            closeRecording(true);
            memory.write(new Remembered(
                    Remembered.THIS_BOOT,
                    owner,
                    processes.stream().filter(ProcessId::stillRuns).toList(),
                    false,
                    true));
        }
    }

    /** Detaches, and leaves nothing on disk but incidents. */
    synchronized void discard() {
        isClosed = true;
        closeRecording(true);
        DataDirectory.delete(ring);
        if (!isTrial) {
            memory.delete();
        }
    }

    synchronized boolean discardIfIdle() {
        refresh();
        if (processes.isEmpty() && isIdle()) {
            discard();
        }
        return isClosed;
    }
}

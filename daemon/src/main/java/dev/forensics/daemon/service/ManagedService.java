package dev.forensics.daemon.service;

import dev.forensics.daemon.config.ServiceConfig;
import dev.forensics.daemon.container.ContainerNames;
import dev.forensics.daemon.host.Background;
import dev.forensics.daemon.host.CoalescedTask;
import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.host.Peer;
import dev.forensics.daemon.host.Posix;
import dev.forensics.daemon.host.ProcessId;
import dev.forensics.daemon.host.Refusal;
import dev.forensics.daemon.selector.ProcessSelector;
import dev.forensics.daemon.selector.ProcessTable;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.record.api.RecorderStatus;
import dev.forensics.trace.status.StoredIncident;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.slf4j.Logger;

/**
 * One name, and the processes that are recorded under it.
 *
 * <p>They share an arena and a ring, so whoever may read one of them may read them all. A service therefore has one
 * owner: the administrator if the configuration selects it, else whoever ran or attached it. It passes to another only
 * while it has no process, and then with an empty ring.
 *
 * <p>Changes hold this object's lock. Reports and seals do not, so a restarting service never waits for its own incident.
 */
public final class ManagedService {
    private static final Logger LOG = Log.of(ManagedService.class);

    private final String name;
    private final boolean isTrial;
    private final ServiceDependencies shared;
    private final ContainerServices containers;
    private final ServiceRing recording;
    private final Attacher attacher;
    private final SavedServiceFile savedFile;
    private final AttachCandidates candidates;
    private final AtomicBoolean isBeingTended = new AtomicBoolean();
    private final ProcessRoster roster = new ProcessRoster();

    private volatile ServiceConfig config;
    private volatile int owner;
    private volatile boolean isDetached;
    private volatile boolean isClosed;
    private volatile long lastUsedNs = System.nanoTime();
    /** The recorder's spell of dormancy in which the last refresh began, or zero. */
    private volatile long refreshedInSpell;

    ManagedService(
            String name,
            ServiceConfig config,
            int owner,
            boolean isTrial,
            ServiceDependencies shared,
            ContainerServices containers) {
        this.name = name;
        this.config = config;
        this.owner = owner;
        this.isTrial = isTrial;
        this.shared = shared;
        this.containers = containers;
        this.recording = new ServiceRing(name, isTrial, shared, this::config, new CoalescedTask(this::refresh));
        this.savedFile = new SavedServiceFile(shared.data(), name);
        this.candidates = new AttachCandidates(name);
        this.attacher = new Attacher(name, recording, candidates);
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
        return recording.latest().pids().contains(pid);
    }

    /** For a trial, the time since it began. */
    Duration idleTime() {
        return Duration.ofNanos(System.nanoTime() - lastUsedNs);
    }

    boolean isIdle() {
        return recording.latest().pids().isEmpty() && !recording.hasUnsealedCrash();
    }

    // Starting to record

    synchronized void recover(SavedService left) {
        LOG.debug("{}: the last daemon left {}", name, left);
        if (left.deservesIncident()) {
            shared.lostRings().setAside(name, left.owner(), recording.unstored());
        }
        List<ProcessId> survivors = left.survivors();
        if (!left.bootId().equals(SavedService.THIS_BOOT) || (survivors.isEmpty() && ContainerNames.isOne(name))) {
            // Its times are on a clock that has started again, or another container may have the name by now.
            recording.erase(false);
        }
        // A container without an agent is left to its selector, which first looks at its memory.
        if (!survivors.isEmpty() && !(left.wasLeftInOrder() && ContainerNames.isOne(name))) {
            attacher.resume(survivors, owner);
            LOG.info(
                    "{}: resumed recording {} of {} processes",
                    name,
                    status().pids().size(),
                    survivors.size());
        }
        refresh();
    }

    private void requireNotClosed() {
        if (isClosed) {
            throw Refusal.conflict(name + " is being closed. Try again.");
        }
    }

    synchronized void launch(Peer peer) {
        ProcessId process = ProcessId.of(peer.pid())
                .orElseThrow(() -> Refusal.conflict(
                        "the daemon cannot see this process. Run it in the daemon's pid namespace, or one below."));
        requireNotClosed();
        AttachingUser.asking(peer).require(peer.pid());
        if (status().pids().contains(peer.pid()) || roster.isLaunching(process)) {
            return;
        }
        ProcessSelector selector = config.selector();
        boolean isExpected = selector != null && (config.user() != null || selector.matches(peer.pid()));
        requireConfiguredUser(peer);
        takeFor(isExpected ? Posix.UID : peer.asOwner());
        requireMemoryRoom(peer.pid());
        OpenRecording open = recording.open(owner);
        open.roles().noteLaunch(peer.pid());
        open.recorder().recordAtExec(peer.pid());
        roster.noteLaunch(process);
        began();
        LOG.info("{}: recording process {} from its start", name, peer.pid());
    }

    synchronized void attach(int pid, Peer peer) {
        ProcessId process = ProcessId.of(pid).orElseThrow(() -> Refusal.unknown("there is no process " + pid + "."));
        requireNotClosed();
        AttachingUser user = AttachingUser.asking(peer);
        user.require(pid);
        requireConfiguredUser(peer);
        takeFor(peer.asOwner());
        requireMemoryRoom(pid);
        attachTree(process, user);
        began();
    }

    private void attachTree(ProcessId root, AttachingUser user) {
        if (!isTrial && roster.processes().isEmpty()) {
            // If the daemon dies during the attach, the next one must know whose agent it finds.
            savedFile.write(
                    new SavedService(SavedService.THIS_BOOT, owner, List.of(root), recording.holdsCrash(), false));
        }
        try {
            attacher.attachTree(root, user);
        } finally {
            refresh();
        }
    }

    private void began() {
        isDetached = false;
        lastUsedNs = System.nanoTime();
        refresh();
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
        boolean isReserved =
                config.selector() != null || recording.unstored().held().isPresent();
        if (!roster.processes().isEmpty() || (isReserved && newOwner != Posix.UID)) {
            throw Refusal.forbidden("the service " + name + " belongs to another user. Choose another name.");
        }
        LOG.debug("{}: passes from uid {} to uid {}, with an empty ring", name, owner, newOwner);
        recording.erase(true);
        owner = newOwner;
    }

    // Every second

    private long dormantSpell() {
        OpenRecording open = recording.ifOpen();
        return open == null ? 0 : open.recorder().dormantSpell();
    }

    /** Whether a refresh would find nothing new. */
    boolean isDormant() {
        return refreshedInSpell != 0 && refreshedInSpell == dormantSpell();
    }

    boolean isBusy() {
        return recording.hasUnsealedCrash() || (!isIdle() && dormantSpell() == 0);
    }

    /** In place of a round, for a dormant service that has processes. False if it needs the round after all. */
    boolean glance(List<ProcessTable.Entry> table, Predicate<Integer> isTaken) {
        lastUsedNs = isTrial ? lastUsedNs : System.nanoTime();
        keepMemoryRoom();
        ProcessSelector selector = config.selector();
        return candidates.problem().isEmpty()
                && (selector == null || selector.find(table).stream().allMatch(isTaken));
    }

    /** For a process that its selector means. It takes no lock, and is only as right as the last refresh. */
    boolean wants(int pid) {
        Integer user = config.user();
        return !isDetached
                && !isClosed
                && (user == null || user == ProcessId.userOf(pid))
                && ProcessId.of(pid)
                        .filter(process -> !candidates.wasTried(process))
                        .isPresent()
                && ProcessId.lineOf(pid).noneMatch(this::records);
    }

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

    /** What its container asks for, if it does not have that yet. */
    Optional<ServiceConfig> newerConfig() {
        return containers.configOf(name).filter(next -> !next.equals(config));
    }

    private synchronized void tend(List<ProcessTable.Entry> table, Predicate<Integer> isTaken) {
        newerConfig().ifPresent(this::configure);
        refresh();
        eraseStaleRing();
        if (!isDetached && !isClosed) {
            keepMemoryRoom();
            candidates.due(config, table, isTaken, recording.latest().pids()).stream()
                    .filter(process -> !roster.isLaunching(process))
                    .forEach(this::select);
        }
    }

    private void requireMemoryRoom(int pid) {
        config.memoryRoom().ifPresent(room -> room.require(pid));
    }

    private void keepMemoryRoom() {
        config.memoryRoom().ifPresent(room -> room.makeFor(recording.latest().pids()));
    }

    /** A ring is not encrypted, and with no process to push it out, a crash would stay in it for good. */
    private void eraseStaleRing() {
        if (shared.incidents().encrypts()
                && !isTrial
                && !isClosed
                && isIdle()
                && roster.processes().isEmpty()
                && idleTime().compareTo(config.settings().recorder().window()) > 0
                && Files.exists(recording.ring())
                && !recording.staysForCrash(owner)) {
            LOG.debug("{}: erasing its ring, since nothing has run for a whole window", name);
            recording.erase(true);
        }
    }

    private void select(ProcessId process) {
        LOG.debug("{}: process {} is selected", name, process.pid());
        boolean mayTryAgain = false;
        try {
            AttachCandidates.requireSameUser(
                    config, process.pid(), recording.latest().pids());
            requireMemoryRoom(process.pid());
            takeFor(Posix.UID);
            mayTryAgain = candidates.noteAttempt(process);
            attachTree(process, AttachingUser.absent(owner));
        } catch (ForensicsException | Refusal e) {
            if (mayTryAgain) {
                LOG.debug("{}: process {} cannot be attached yet: {}", name, process.pid(), Failures.reason(e));
            } else {
                attacher.noteFailure(process, Failures.reason(e));
            }
        }
        refresh();
    }

    private synchronized void refresh() {
        if (isClosed) {
            return;
        }
        refreshedInSpell = dormantSpell();
        List<Integer> pids = status().pids();
        candidates.update(pids);
        OpenRecording open = recording.ifOpen();
        if (open == null) {
            roster.forgetLaunches();
        }
        roster.update(pids);
        recording
                .unstored()
                .noteRunning(!pids.isEmpty(), config.settings().recorder().window(), System.nanoTime());
        if (open != null) {
            open.roles().update(roster.processes());
        }
        if (!isTrial) {
            lastUsedNs = roster.processes().isEmpty() ? lastUsedNs : System.nanoTime();
            savedFile.write(
                    new SavedService(SavedService.THIS_BOOT, owner, roster.processes(), recording.holdsCrash(), false));
        }
    }

    // Reporting

    /** Asks the recorder's thread, and so may take as long as that is busy. */
    RecorderStatus status() {
        return recording.status();
    }

    /** As of the last {@link #status}. */
    ServiceReport report() {
        RecorderStatus status = recording.latest();
        OpenRecording open = recording.ifOpen();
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
                config.container(),
                state,
                status,
                open == null ? 0 : open.longestPauseNs(),
                status.problem() != null ? status.problem() : failure);
    }

    StoredIncident snapshot(Peer peer) {
        OpenRecording open;
        synchronized (this) {
            requireReach(peer);
            open = recording.ifOpen();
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
        OpenRecording open = recording.ifOpen();
        if (open != null) {
            open.recorder().detach();
        }
        refresh();
        LOG.info("{}: detached by {}", name, peer);
    }

    synchronized Path endTrial(Peer peer) {
        detach(peer);
        Path file = shared.data().newScratchPath();
        requireNotClosed();
        recording.open(owner).sealTrial(file);
        return file;
    }

    /** A recorder's settings are fixed, so new ones take a detach and an attach. The ring stays. */
    synchronized void configure(ServiceConfig next) {
        if (!isClosed && !Objects.equals(config.container(), next.container())) {
            // An incident says which container it is of, and must hold nothing of another.
            recording.close(true);
            recording.unstored().held().ifPresent(crash -> shared.lostRings().takeOver(name, owner, crash));
            recording.erase(true);
        }
        boolean hasLostItsProcesses = config.selector() != null
                && (!config.selector().equals(next.selector()) || !Objects.equals(config.user(), next.user()));
        config = next;
        candidates.clear();
        OpenRecording open = recording.ifOpen();
        if (open != null && !isClosed && (hasLostItsProcesses || open.hasOldSettings())) {
            LOG.debug("{}: the recorder closes for a new {}", name, hasLostItsProcesses ? "selector" : "setting");
            refresh();
            List<ProcessId> running = roster.processes();
            recording.close(true);
            roster.forgetLaunches();
            if (!hasLostItsProcesses && !running.isEmpty()) {
                attacher.resume(running, owner);
            }
            refresh();
        }
    }

    /** For the daemon's stop. The next daemon attaches the same processes again. */
    synchronized void leave() {
        if (isTrial) {
            discard();
        } else if (!isClosed) {
            refresh();
            isClosed = true;
            recording.close(true);
            savedFile.write(new SavedService(
                    SavedService.THIS_BOOT,
                    owner,
                    roster.processes().stream().filter(ProcessId::stillRuns).toList(),
                    recording.holdsCrash(),
                    true));
        }
    }

    /** Detaches, and leaves nothing on disk but incidents. */
    synchronized void discard() {
        LOG.debug("{}: forgotten, and its ring deleted", name);
        isClosed = true;
        recording.erase(true);
        if (!isTrial) {
            savedFile.delete();
        }
    }

    /** For a container that has gone or is no longer selected. False while a crash of it has yet to be stored. */
    synchronized boolean discardUnlessCrashWaits() {
        if (isClosed || !isIdle() || !recording.staysForCrash(owner)) {
            discard();
        }
        return isClosed;
    }

    /** Unless its place {@code isNeeded}, it stays for a crash that could not be stored. */
    synchronized boolean discardIfIdle(boolean isNeeded) {
        refresh();
        if (roster.processes().isEmpty() && isIdle() && (isNeeded || isClosed || !recording.staysForCrash(owner))) {
            discard();
        }
        return isClosed;
    }
}

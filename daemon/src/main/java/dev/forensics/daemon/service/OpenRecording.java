package dev.forensics.daemon.service;

import dev.forensics.daemon.config.Settings;
import dev.forensics.daemon.host.Background;
import dev.forensics.daemon.host.DaemonLog;
import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.host.ProcessId;
import dev.forensics.daemon.incident.CrashOutcome;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.record.ServiceRecorder;
import dev.forensics.record.api.GapCause;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.api.OutputPiece;
import dev.forensics.record.api.RecorderListener;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.trace.incident.IncidentTarget;
import dev.forensics.trace.manifest.ContainerIdentity;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.End;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.Manifest.Trigger;
import dev.forensics.trace.status.StoredIncident;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * One open recorder, and the incidents that come of it. The recorder's thread only notes a trigger; another thread
 * seals. Triggers that fire before it does share that incident, since its window holds them all.
 */
final class OpenRecording implements RecorderListener {
    private static final Logger LOG = Log.of(OpenRecording.class);

    /** Lets the other processes of a service that is killed as a whole end too. */
    private static final Duration SETTLING_TIME = Duration.ofMillis(200);

    /** For the rest of a traceback whose first line has matched. */
    private static final Duration OUTPUT_SETTLING_TIME = Duration.ofSeconds(1);

    private static final int WARNINGS_REMEMBERED = 1000;
    private static final int CRASHES_REMEMBERED = 100;

    /** What does not change while the recorder is open. A trial stores and counts nothing. */
    record Identity(
            String name,
            Path ring,
            int owner,
            boolean isTrial,
            @Nullable ContainerIdentity container) {}

    private final Identity identity;
    private final ServiceDependencies shared;
    private final Supplier<Settings> settings;
    private final Runnable onChange;
    private final UnstoredCrash unstored;
    private final Settings.Recorder openedWith;
    private final OutputWatch output;
    private final ContainerEnd containerEnd;
    private final ServiceRecorder recorder;
    private final ReentrantLock sealing = new ReentrantLock();
    private final AtomicReference<ProcessInfo> crashed = new AtomicReference<>();
    private final AtomicLong longestPauseNs = new AtomicLong();
    private final Set<String> warnings = ConcurrentHashMap.newKeySet();
    private final Set<ObserveReason> loggedReasons = ConcurrentHashMap.newKeySet();
    private final ProcessRoles roles = new ProcessRoles();

    /** The last processes whose end was a trigger, by serial. What they wrote before is part of that incident. */
    private final Queue<Long> recentCrashes = new ConcurrentLinkedQueue<>();

    private volatile boolean isSealingCrash;
    private volatile boolean isClosed;
    private volatile boolean hasCheckpoint;
    private volatile @Nullable String lastWarning;

    /** Takes over the agents in {@code leftWithAgents} if it can, and otherwise opens an empty recorder. */
    OpenRecording(
            Identity identity,
            ServiceDependencies shared,
            Supplier<Settings> settings,
            Runnable onChange,
            UnstoredCrash unstored,
            BooleanSupplier isContainerEnding,
            List<ProcessId> leftWithAgents) {
        this.identity = identity;
        this.shared = shared;
        this.settings = settings;
        this.onChange = onChange;
        this.unstored = unstored;
        this.containerEnd = new ContainerEnd(isContainerEnding, shared.oomKills()::isRecent);
        this.openedWith = settings.get().recorder();
        this.output = new OutputWatch(openedWith.onOutput(), this::sealOutputSoon);
        LOG.debug("opening a recorder for {} with {}; agents are left in {}", identity, openedWith, leftWithAgents);
        this.recorder = leftWithAgents.stream()
                .flatMap(process -> adopt(process.pid()).stream())
                .findFirst()
                .orElseGet(() -> ServiceRecorder.open(identity.name, identity.ring, options(), this));
    }

    private RecordingOptions options() {
        return openedWith.options().container(identity.container);
    }

    private Optional<ServiceRecorder> adopt(int pid) {
        try {
            return ServiceRecorder.adopt(identity.name, identity.ring, options(), this, pid);
        } catch (ForensicsException e) {
            warned("cannot take over process " + pid + ": " + Failures.reason(e));
            return Optional.empty();
        }
    }

    ServiceRecorder recorder() {
        return recorder;
    }

    boolean hasOldSettings() {
        return !openedWith.equals(settings.get().recorder());
    }

    long longestPauseNs() {
        return longestPauseNs.get();
    }

    @Nullable
    String lastWarning() {
        return lastWarning;
    }

    boolean hasUnsealedCrash() {
        return crashed.get() != null || isSealingCrash;
    }

    ProcessRoles roles() {
        return roles;
    }

    @Override
    public void processEnded(ProcessInfo process) {
        End end = process.end();
        Settings now = settings.get();
        ProcessRoles.Standing standing = roles.takeOut(process);
        boolean fires = !containerEnd.note(process, standing.role())
                && end != null
                && IncidentTriggers.fires(
                        end,
                        process.executable(),
                        standing.role(),
                        Duration.ofNanos(end.timeNs() - standing.bornNs()),
                        now.exitCodes());
        LOG.debug(
                "{}: process {} ({}) has ended: {}. Trigger: {}",
                identity.name,
                process.pid(),
                standing.role(),
                end,
                fires);
        ProcessInfo crash = fires ? process : containerEnd.crashShownBy(process).orElse(null);
        if (crash != null && recentCrashes.add(crash.serial()) && recentCrashes.size() > CRASHES_REMEMBERED) {
            recentCrashes.remove();
        }
        if (crash != null && crashed.compareAndSet(null, crash) && !identity.isTrial) {
            Background.after(now.recordAfterTrigger().plus(SETTLING_TIME), () -> sealCrash(crash));
            onChange.run();
        } else if (standing.role() != IncidentTriggers.Role.CHILD) {
            onChange.run();
        }
    }

    @Override
    public void allEnded() {
        ProcessInfo process = crashed.get();
        if (process != null && !identity.isTrial) {
            Background.run(() -> sealCrash(process));
        }
        onChange.run();
    }

    @Override
    public void wroteOutput(List<OutputPiece> pieces, boolean lacksSome) {
        if (!identity.isTrial && (!output.offer(pieces) || lacksSome)) {
            warnOnce("some output was not searched for on-output, because it came too fast");
        }
    }

    private void sealOutputSoon() {
        Duration settling = Collections.min(
                List.of(OUTPUT_SETTLING_TIME, openedWith.window().dividedBy(4)));
        Background.after(
                Collections.max(List.of(settling, settings.get().recordAfterTrigger())),
                () -> withoutSealing(this::sealOutput));
    }

    /** The matches share one incident, which is named after the first that the rate limits let through. */
    private void sealOutput() {
        if (isClosed) {
            return;
        }
        recorder.collectOutput();
        for (Trigger trigger : output.takeMatches()) {
            if (!recentCrashes.contains(trigger.process())
                    && store(trigger, null, file -> sealRunning(file, trigger))) {
                return;
            }
        }
    }

    private boolean store(Trigger trigger, @Nullable ProcessInfo cause, Function<IncidentTarget, Manifest> writer) {
        CrashOutcome outcome = shared.incidents()
                .storeCrash(identity.name, identity.owner, identity.container, trigger, cause, writer);
        unstored.note(trigger, outcome, System.nanoTime());
        return outcome.isStored();
    }

    /** Tries again to store the crash whose seal failed. */
    void sealUnstored() {
        withoutSealing(() -> unstored.held().ifPresent(crash -> {
            if (!isClosed && crash.retry().settle(file -> recorder.seal(file, crash.trigger()))) {
                unstored.forget();
            }
        }));
    }

    @Override
    public void checkpointTaken(long pauseNs) {
        LOG.trace("{}: a checkpoint paused it for {} ns", identity.name, pauseNs);
        lastWarning = null;
        hasCheckpoint = true;
        longestPauseNs.accumulateAndGet(pauseNs, Math::max);
        if (!identity.isTrial) {
            shared.metrics().checkpointTaken(identity.name, pauseNs);
        }
    }

    @Override
    public void observingBegan(ObserveReason reason) {
        if (loggedReasons.add(reason)) {
            DaemonLog.later(() -> LOG.info("{}: some of it is observed, not exact: {}", identity.name, reason.label()));
        }
    }

    @Override
    public void gapBegan(GapCause cause) {
        LOG.debug("{}: a gap begins: {}", identity.name, cause.label());
        if (!identity.isTrial) {
            shared.metrics().gapBegan(identity.name, cause);
        }
        if (!hasCheckpoint && lastWarning == null) {
            lastWarning = "it ended in a gap (" + cause.label() + "), before its first checkpoint.";
        }
        gapRelabelled(cause);
    }

    @Override
    public void gapRelabelled(GapCause cause) {
        warnOnce("the recording has a gap: " + cause.label());
    }

    @Override
    public void warned(String text) {
        lastWarning = text;
        warnOnce(text);
    }

    private void warnOnce(String text) {
        if (warnings.size() >= WARNINGS_REMEMBERED) {
            warnings.clear();
        }
        if (warnings.add(text)) {
            DaemonLog.later(() -> LOG.warn("{}: {}", identity.name, text));
        }
    }

    private static Trigger triggerOf(ProcessInfo process) {
        return new Trigger(Objects.requireNonNull(process.end()).kind(), process.serial());
    }

    private void sealCrash(ProcessInfo process) {
        withoutSealing(() -> {
            isSealingCrash = true;
            try {
                if (!isClosed && crashed.compareAndSet(process, null)) {
                    ProcessInfo cause = containerEnd.causeOf(process).orElse(process);
                    Trigger trigger = triggerOf(cause);
                    store(trigger, cause, file -> recorder.seal(file, trigger));
                }
            } finally {
                isSealingCrash = false;
            }
        });
        onChange.run();
    }

    StoredIncident snapshot() {
        sealing.lock();
        try {
            return shared.incidents()
                    .storeSnapshot(identity.name, identity.owner, file -> sealRunning(file, Trigger.SNAPSHOT));
        } finally {
            sealing.unlock();
        }
    }

    private Manifest sealRunning(IncidentTarget file, Trigger trigger) {
        if (!recorder.status().pids().isEmpty()) {
            recorder.checkpoint();
        }
        return recorder.seal(file, trigger);
    }

    void sealTrial(Path file) {
        ProcessInfo process = crashed.get();
        recorder.seal(file, process == null ? Trigger.SNAPSHOT : triggerOf(process));
    }

    /** Waits for a seal that is under way, and lets no other begin meanwhile. */
    void withoutSealing(Runnable work) {
        sealing.lock();
        try {
            work.run();
        } finally {
            sealing.unlock();
        }
    }

    /** Detaches, and closes the recorder. */
    void close(boolean sealsPendingCrash) {
        LOG.debug("{}: closing the recorder", identity.name);
        withoutSealing(() -> {
            Background.logFailureOf(recorder::detach);
            ProcessInfo process = crashed.get();
            if (process != null && sealsPendingCrash && !identity.isTrial) {
                sealCrash(process);
            }
            if (sealsPendingCrash && !openedWith.onOutput().isEmpty()) {
                Background.logFailureOf(this::sealOutput);
            }
            isClosed = true;
            recorder.close();
        });
    }
}

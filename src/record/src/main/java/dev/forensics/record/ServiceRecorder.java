package dev.forensics.record;

import dev.forensics.linux.ForensicsException;
import dev.forensics.record.api.RecorderListener;
import dev.forensics.record.api.RecorderStatus;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.record.arena.Arena;
import dev.forensics.record.group.CheckpointReason;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.process.Departure;
import dev.forensics.record.process.EarlierAgent;
import dev.forensics.record.ring.Futures;
import dev.forensics.record.ring.Journal;
import dev.forensics.record.ring.RingWriter;
import dev.forensics.trace.incident.IncidentTarget;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Note;
import dev.forensics.trace.ring.Ring;
import dev.forensics.trace.ring.RingLimits;
import dev.forensics.trace.ring.RingSnapshot;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * Records one service into its ring: any number of processes, and all that they start. Any thread may call it; the work
 * is done by a thread of its own, as ptrace demands. Every failure is a {@link ForensicsException}.
 */
public final class ServiceRecorder implements AutoCloseable {
    private static final Duration RECALL_DEADLINE = Duration.ofSeconds(1);
    private static final Duration CHECKPOINT_DEADLINE = Duration.ofSeconds(30);
    private static final Duration DETACH_DEADLINE = Duration.ofSeconds(15);

    private static final long BRIEF_WAIT_NS = 400_000_000;

    private final String name;
    private final RingWriter writer;
    private final Arena arena;
    private final RecorderThread thread;
    private final AtomicInteger attachesUnderWay;

    private ServiceRecorder(
            String name,
            Path ringDirectory,
            RecordingOptions options,
            RecorderListener listener,
            Optional<Arena> adopted) {
        this.name = name;
        String[] leftOver = new File(ringDirectory.toString()).list();
        long windowNs = options.window().map(Duration::toNanos).orElse(Long.MAX_VALUE);
        this.writer = new RingWriter(
                name,
                ringDirectory,
                new RingLimits(windowNs, options.maxRingBytes(), options.maxBaseBytes()),
                options.waitsForRecorder());
        Arena opened = adopted.orElse(null);
        RecordedService service = null;
        RecorderLoop loop = null;
        try {
            // An empty ring starts at zero, so the service need not wait for it to open.
            int firstSegment =
                    leftOver == null || leftOver.length == 0 ? 0 : Futures.await(writer.query(Ring::nextSegment));
            Journal journal = new Journal(writer, listener, firstSegment, options);
            opened = opened != null ? opened : Arena.create(journal.firstId() >> Byte.SIZE);
            service = new RecordedService(options, listener, journal, opened);
            this.arena = opened;
            this.attachesUnderWay = service.attachesUnderWay;
            loop = new RecorderLoop(service);
            this.thread = new RecorderThread(name, loop);
        } catch (RuntimeException | Error e) {
            Optional.ofNullable(loop).ifPresent(unstarted -> unstarted.admission.close());
            Optional.ofNullable(service).ifPresent(RecordedService::close);
            Optional.ofNullable(opened).ifPresent(Arena::close);
            writer.close();
            throw e;
        }
    }

    /** What an earlier recorder left in the ring stays there, and is evicted in its time. */
    public static ServiceRecorder open(
            String name, Path ringDirectory, RecordingOptions options, RecorderListener listener) {
        return new ServiceRecorder(name, ringDirectory, options, listener, Optional.empty());
    }

    /**
     * Takes over the agents that an earlier recorder left, in {@code pid} and all processes of the same service. Empty if
     * that process has no working agent of this version, or this recorder may not open its arena, which takes root.
     */
    public static Optional<ServiceRecorder> adopt(
            String name, Path ringDirectory, RecordingOptions options, RecorderListener listener, int pid) {
        return EarlierAgent.openArena(pid).map(left -> {
            ServiceRecorder recorder = new ServiceRecorder(name, ringDirectory, options, listener, Optional.of(left));
            try {
                recorder.thread.start(loop -> {
                    loop.service.journal.showAllCpuFeatures();
                    loop.schedule.beginSegment();
                    loop.discovery.findNewProcesses(System.nanoTime(), true);
                    loop.discovery.freeUnusedSlots();
                });
            } catch (RuntimeException | Error e) {
                recorder.close();
                throw e;
            }
            return recorder;
        });
    }

    /** Loads what the first exec would otherwise wait for. */
    public static void warmUp() {
        RecorderWarmUp.run();
    }

    /** Records the process from its next exec on. If that cannot be done, the program runs unrecorded. */
    public void recordAtExec(int pid) {
        recordAtExec(pid, reason -> {});
    }

    /** {@code onFailure} gets the reason while the new program has not yet executed anything. */
    void recordAtExec(int pid, Consumer<String> onFailure) {
        thread.start(loop -> {
            beginIfIdle(loop);
            loop.execs.expectLaunch(pid, reason -> {
                loop.service.journal.warn("process " + pid + " ran unrecorded: " + reason, "");
                onFailure.accept(reason);
            });
        });
    }

    /** Records a running process, and the children that it starts from now on. Does nothing if it is recorded already. */
    public void attach(int pid) {
        thread.start(loop -> attach(loop, pid));
    }

    /** Holds back the first checkpoints until all these attaches are done, as processes that share memory need. */
    public void together(Runnable attaches) {
        attachesUnderWay.incrementAndGet();
        try {
            attaches.run();
        } finally {
            attachesUnderWay.decrementAndGet();
        }
    }

    private static void attach(RecorderLoop loop, int pid) {
        if (loop.service.processes.values().stream().noneMatch(process -> process.pid == pid)) {
            loop.service.journal.showAllCpuFeatures();
            beginIfIdle(loop);
            loop.admission.attach(pid);
        }
    }

    private static void beginIfIdle(RecorderLoop loop) {
        if (!loop.hasProcesses()) {
            loop.schedule.beginSegment();
            loop.damage.prepareForNewProcesses();
        }
    }

    /** Restores every process's code and unhooks its agent. The ring stays, and can still be sealed. */
    public void detach() {
        boolean isDone = thread.await(DETACH_DEADLINE, loop -> {
            for (RecordedProcess process : loop.service.allProcesses()) {
                if (process.leavesBecause == null) {
                    process.leavesBecause = Departure.DETACHED;
                    process.group.requireCheckpoint(CheckpointReason.FINAL);
                }
            }
            return !loop.hasProcesses();
        });
        if (!isDone) {
            throw new ForensicsException(
                    "some processes of " + name + " have not left the agent yet. Are they stopped?");
        }
    }

    /** Begins a segment now, and returns when every group has its checkpoint, or has failed to get one. */
    public void checkpoint() {
        int segment = thread.call(loop -> {
            loop.schedule.beginSegment();
            return loop.service.journal.segment();
        });
        thread.await(
                CHECKPOINT_DEADLINE,
                loop -> loop.service.groups.values().stream()
                        .filter(group -> !group.activeMembers().isEmpty())
                        .allMatch(group -> isSettled(group, segment)));
    }

    private static boolean isSettled(RecordedGroup group, int segment) {
        if (group.life.isCheckpointing()) {
            return false;
        }
        if (group.isExact() || group.life.isObserved()) {
            return group.stream.segment() >= segment
                    || (group.life.isObserved() && !group.life.mayAttemptCheckpoint(System.nanoTime() + BRIEF_WAIT_NS));
        }
        return group.life.gap().isPresent();
    }

    /** Returns when the listener has all the output that has been written so far. */
    public void collectOutput() {
        thread.call(loop -> {
            loop.service.drainAll();
            return true;
        });
    }

    /** Writes the window as an incident. Recording goes on meanwhile. For a snapshot, call {@link #checkpoint} first. */
    public Manifest seal(Path incident, Manifest.Trigger trigger) {
        return seal(IncidentTarget.plain(incident), trigger);
    }

    public Manifest seal(IncidentTarget incident, Manifest.Trigger trigger) {
        thread.await(RECALL_DEADLINE, ServiceRecorder::recallLoneRunners);
        return write(name, incident, trigger, Futures.await(thread.call(loop -> {
            loop.reaper.reap(System.nanoTime(), true);
            for (RecordedGroup group : loop.service.allGroups()) {
                group.drain();
                group.flush(group.members);
            }
            if (loop.hasProcesses()) {
                loop.service.journal.note(Note.now());
            }
            return writer.snapshot();
        })));
    }

    /** True if no process that runs alone holds back the events of others. */
    private static boolean recallLoneRunners(RecorderLoop loop) {
        boolean isDone = true;
        for (RecordedGroup group : loop.service.allGroups()) {
            group.drain();
            isDone &= group.loneRuns.recall();
        }
        return isDone;
    }

    /** Seals a ring that no recorder has open, such as one that was left by a recorder that died. */
    public static Manifest sealLeftRing(
            String name, Path ringDirectory, IncidentTarget incident, Manifest.Trigger trigger) {
        try (Ring ring = Ring.open(ringDirectory, new RingLimits(Long.MAX_VALUE, Long.MAX_VALUE, Long.MAX_VALUE))) {
            return write(name, incident, trigger, new RingWriter.Contents(ring.snapshot(), List.of()));
        }
    }

    private static Manifest write(
            String name, IncidentTarget incident, Manifest.Trigger trigger, RingWriter.Contents contents) {
        try (RingSnapshot snapshot = contents.ring()) {
            List<byte[]> notes = new ArrayList<>(snapshot.notes());
            notes.addAll(contents.droppedNotes());
            Manifest manifest = Note.summarise(name, trigger, notes);
            snapshot.writeIncident(incident, manifest.encode());
            return manifest;
        }
    }

    void signalAll(int signal) {
        thread.call(loop -> {
            loop.service.processes.values().forEach(process -> process.handle.signal(signal));
            return true;
        });
    }

    /** The wait status of a launcher that ended before its exec, or SIGKILL's. */
    int statusOfTraced(int pid) {
        return thread.call(loop -> loop.execs.lastStatusOf(pid));
    }

    /**
     * Zero, unless the service is so idle that the recorder sleeps. While it returns the same other number, no process
     * has come or gone. It wakes nobody.
     */
    public long dormantSpell() {
        return thread.dormantSpell();
    }

    public RecorderStatus status() {
        return thread.call(RecorderLoop::status);
    }

    /** Stops recording without detaching. The ring's directory stays. */
    @Override
    public void close() {
        thread.close();
        writer.close();
        arena.close();
    }
}

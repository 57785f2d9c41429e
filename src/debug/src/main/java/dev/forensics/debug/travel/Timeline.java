package dev.forensics.debug.travel;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.replay.process.Diverged;
import dev.forensics.replay.process.ReplayThread;
import dev.forensics.replay.process.Sandbox;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ProcessImage;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * One recorded process, which can be moved to any moment of the window since its last exec. Of a time in which it was only
 * observed there are just the checkpoints, which can be read and never run. It belongs to the Java thread
 * that opened it. A divergence is a {@link ForensicsException}, after which the position is as before the call.
 */
public final class Timeline implements ProgramState, AutoCloseable {
    private final History history;
    private final Traveller traveller;
    private Position position = RecordPosition.FIRST.start();
    private volatile boolean isInterruptible;
    private volatile boolean isInterrupted;
    private Runnable progress = () -> {};

    private static final class Interruption extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private Timeline(History history) {
        this.history = history;
        this.traveller = new Traveller(history);
        traveller.onProgress(() -> {
            progress.run();
            checkForInterrupt();
        });
    }

    private void checkForInterrupt() {
        if (isInterruptible && isInterrupted) {
            throw new Interruption();
        }
    }

    /** A pid of zero means the process that crashed, else the oldest that still ran. It stands at the start. */
    public static Timeline open(IncidentFile incident, int pid) {
        IncidentStreams recording = IncidentStreams.of(incident);
        return open(recording, recording.manifest().chosenProcess(pid));
    }

    public static Timeline open(IncidentStreams recording, ProcessInfo process) {
        Sandbox sandbox = new Sandbox(recording.file(), recording.longestRunNs());
        try {
            History history = new History(recording, sandbox, process);
            if (history.canRunCode()) {
                recording.requireCpuFeatures();
            }
            return new Timeline(history);
        } catch (RuntimeException e) {
            sandbox.close();
            throw e instanceof Diverged
                    ? new ForensicsException(
                            "the replay diverged before process " + process.pid() + " was forked: " + e.getMessage(), e)
                    : e;
        }
    }

    public Manifest manifest() {
        return history.recording.manifest();
    }

    public ProcessInfo process() {
        return history.process;
    }

    /** It is called often during long moves, and must not use this timeline. */
    public void onProgress(Runnable listener) {
        progress = listener;
    }

    private <T> T travel(Supplier<T> journey) {
        try {
            T result = journey.get();
            position = traveller.replay().position();
            return result;
        } catch (Diverged failure) {
            checkForInterrupt();
            String where = traveller.describe(failure);
            traveller.discard();
            throw new ForensicsException("divergence in " + where, failure);
        } catch (ForensicsException failure) {
            traveller.discard();
            throw failure;
        }
    }

    private PositionedReplay replay() {
        return travel(() -> traveller.seek(position));
    }

    public Position position() {
        return position;
    }

    public void seek(Position target) {
        travel(() -> traveller.seek(target));
    }

    public void seekStart() {
        seek(RecordPosition.FIRST.start());
    }

    /** At the fatal signal, else after the last thing that the process did. */
    public void seekEnd() {
        seek(history.end());
    }

    /** The thread stands at that event, which has not yet taken effect. */
    public void seekEvent(long number) {
        seek(history.ofEvent(number));
    }

    /** On the recording's monotonic clock. A time outside the history stands for its nearer end. */
    public void seekTime(long timeNs) {
        seek(history.ofTime(timeNs));
    }

    /** After a stop at a write from {@link TravelStop.Cause#ELSEWHERE}. Empty if no other process is known to have made it. */
    public Optional<ForeignTurn> foreignTurn(long address) {
        return ForeignTurn.at(replay(), address);
    }

    /** In the timeline of the process whose turn that is. False if the turn lies before its last exec. */
    public boolean seekAfter(ForeignTurn turn) {
        Optional<Position> end = turn.endIn(history);
        end.ifPresent(this::seek);
        return end.isPresent();
    }

    /** Those in the process's life since its last exec, the oldest first. */
    public List<Manifest.CheckpointInfo> checkpoints() {
        return history.checkpoints();
    }

    /** One of the {@link #checkpoints}. */
    public void seekCheckpoint(Manifest.CheckpointInfo checkpoint) {
        seek(history.ofCheckpoint(checkpoint));
    }

    /** The one at which it stands, if that is observed. Its memory may be blurred. */
    public Optional<Manifest.CheckpointInfo> observedCheckpoint() {
        return history.stretch(position.place.stretch()).checkpoint().filter(Manifest.CheckpointInfo::observed);
    }

    /** The stretch in which the process was only observed at that time, if there is one. */
    public Optional<Manifest.Stretch> observedAt(long timeNs) {
        return history.observedAt(timeNs);
    }

    /** Whether it stands at the last moment that can be shown, and the process went on, observed, after that. */
    public boolean isAtUnseenEnd() {
        return history.isEndUnseen() && position.equals(history.end());
    }

    /** The number of the next event to take effect. */
    public long event() {
        return replay().process().events() + 1;
    }

    public long firstEvent() {
        return history.firstEvent();
    }

    public long lastEvent() {
        return history.lastEvent();
    }

    /** The last time that the recording noted before this moment. */
    public long timeNs() {
        return replay().timeNs();
    }

    public long endNs() {
        Manifest.End end = process().end();
        return end == null ? manifest().endNs() : end.timeNs();
    }

    @Override
    public List<ThreadImage> threads() {
        return replay().threads();
    }

    @Override
    public Optional<ThreadImage> thread(int tid) {
        PositionedReplay replay = replay();
        return replay.process().thread(tid).map(replay::imageOf);
    }

    /** The thread whose turn it is, or that crashed while it was observed, else the first. */
    public int currentTid() {
        PositionedReplay replay = replay();
        return replay.process()
                .thread(observedCrash().map(Manifest.End::tid).orElse(replay.tid()))
                .or(() -> replay.process().threads().stream().findFirst())
                .map(ReplayThread::tid)
                .orElse(process().pid());
    }

    /** The signal that the current thread stands at. */
    public Optional<TravelStop.Signal> signal() {
        return position.isEnd() ? replay().signal() : observedCrash().map(history::fatalSignal);
    }

    private Optional<Manifest.End> observedCrash() {
        return history.fatalEnd(position.place.stretch());
    }

    @Override
    public byte[] read(long address, int length) {
        return replay().code().read(address, length);
    }

    @Override
    public List<Mapping> mappings() {
        return List.copyOf(replay().process().space().mappings());
    }

    /** Whether an address lies in code that the recorder made, which is among the {@link #mappings}. */
    public boolean isTrampoline(long address) {
        return replay().code().isTrampoline(address);
    }

    /** The pages of a private mapping that may differ from its file, or from zeros. */
    public RangeSet touchedPages(Mapping mapping) {
        return replay().process().memory().pageMap().privatePages(RangeSet.of(mapping.start(), mapping.end()));
    }

    /** The pages of any mapping that may hold anything but zeros. */
    public RangeSet dataPages(Mapping mapping) {
        return touchedPages(mapping).union(replay().process().space().backedData(mapping.start(), mapping.end()));
    }

    private ProcessImage lastImage() {
        return history.stretch(position.place.stretch()).image;
    }

    /** Key and value in turn. */
    public List<Long> auxiliaryVector() {
        return lastImage().auxiliaryVector();
    }

    public String executable() {
        return lastImage().executable();
    }

    /** As of the last checkpoint passed. */
    public Map<Integer, String> descriptors() {
        return lastImage().descriptors();
    }

    /** It does not stop for what holds at the present position. */
    public TravelStop run(Direction direction, Traps traps) {
        return interruptibly(
                direction,
                () -> direction == Direction.FORWARD
                        ? new ForwardTravel(traveller, traps).run()
                        : new BackwardTravel(traveller, traps).run());
    }

    /** One instruction of one thread. A call counts as one, and so does a repeated string instruction. */
    public TravelStop step(Direction direction, int tid) {
        return step(direction, tid, Traps.NONE);
    }

    /** The traps also catch the other threads, where those run before this one does. */
    public TravelStop step(Direction direction, int tid, Traps traps) {
        return interruptibly(
                direction,
                () -> direction == Direction.FORWARD
                        ? new ForwardTravel(traveller, traps).step(tid)
                        : new BackwardTravel(traveller, traps).step(tid));
    }

    /**
     * Goes forwards to shortly before one of these functions is entered with one of these first arguments, or else to
     * shortly before the event. It may stop anywhere earlier, as it does once {@code goesOn} is false.
     */
    public void skipCalls(Set<Long> entries, Collection<Long> arguments, long event, BooleanSupplier goesOn) {
        replay();
        travel(() -> {
            new CallFilter(traveller, entries, goesOn).skip(arguments, history.ofEvent(event).place);
            return event;
        });
    }

    private TravelStop interruptibly(Direction direction, Supplier<TravelStop> journey) {
        replay();
        setInterruptible(true);
        try {
            return travel(journey);
        } catch (Interruption e) {
            // A search backwards has been looking around, and has no place of its own to stop at.
            if (direction == Direction.FORWARD
                    && position.place.isBefore(traveller.replay().place())) {
                position = traveller.replay().place().start();
            }
            return new TravelStop.Interrupted();
        } finally {
            if (setInterruptible(false)) {
                // The signal that halts it may be yet to arrive.
                traveller.discard();
            }
        }
    }

    /** Returns whether there has been an interrupt, which the end of a move uses up. */
    private synchronized boolean setInterruptible(boolean isMoving) {
        boolean wasInterrupted = isInterrupted;
        isInterruptible = isMoving;
        isInterrupted = wasInterrupted && isMoving;
        history.sandbox.haltRuns(isInterrupted);
        return wasInterrupted;
    }

    /** Ends the present run or step soon, or else the next. Any thread may call it. */
    public synchronized void interrupt() {
        isInterrupted = true;
        history.sandbox.haltRuns(isInterruptible);
    }

    /** A copy of the process as it is now, which may be changed and run, and must be closed before this is. */
    public Diversion diversion() {
        if (observedCheckpoint().isPresent()) {
            throw new ForensicsException(
                    "this is a checkpoint of an observed stretch, which can be read, but not changed or run");
        }
        return new Diversion(replay().copy());
    }

    @Override
    public void close() {
        traveller.close();
        history.close();
        history.sandbox.close();
    }
}

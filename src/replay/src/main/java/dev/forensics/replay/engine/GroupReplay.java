package dev.forensics.replay.engine;

import dev.forensics.replay.process.Diverged;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.ReplayThread;
import dev.forensics.replay.process.Sandbox;
import dev.forensics.replay.process.SharedObjects;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.replay.stream.StreamReader;
import dev.forensics.replay.stream.TurnTracker;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.checkpoint.Checkpoint.SharedImage;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ProcessImage;
import dev.forensics.trace.event.EventCursor;
import dev.forensics.trace.event.EventTag;
import dev.forensics.trace.frame.ChunkRef;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** One group's processes at one position of its stream. Playing throws {@link Diverged} where they leave the recording. */
public final class GroupReplay implements AutoCloseable {
    final IncidentStreams recording;
    final Sandbox sandbox;
    final SharedObjects objects;
    final ReplayObserver observer;
    final FingerprintRetries retries = new FingerprintRetries();

    private final long stream;
    private final Map<Long, ReplayProcess> processes = new LinkedHashMap<>();
    final long[] clocks = new long[EventTag.CLOCK_SLOTS];
    private long playedEvents;
    StreamReader reader;
    TurnTracker turn = new TurnTracker();
    private boolean countsVisits;
    long countedVisits;

    /** It has no processes until it is given a checkpoint, or a forked child. */
    public GroupReplay(IncidentStreams recording, Sandbox sandbox, long stream, ReplayObserver observer) {
        this.recording = recording;
        this.sandbox = sandbox;
        this.stream = stream;
        this.observer = observer;
        this.objects = sandbox.newObjects();
        this.reader = recording.reader(stream);
    }

    /** Forks every process, and copies the memory that they share, so that the two go on independently. */
    public GroupReplay copy(ReplayObserver copyObserver) {
        GroupReplay copy = new GroupReplay(recording, sandbox, stream, copyObserver);
        copy.reader = reader.copy();
        copy.turn = turn.copy();
        System.arraycopy(clocks, 0, copy.clocks, 0, clocks.length);
        objects.copyTo(copy.objects);
        for (ReplayProcess process : processes.values()) {
            ReplayProcess twin = process.fork(process.serial(), process.pid(), copy.objects);
            copy.add(twin);
            twin.countEvents(process.events());
            process.threads().forEach(thread -> twin.putThread(process.imageOf(thread)));
            process.space().mappings().stream()
                    .filter(mapping -> mapping.kind() == Mapping.Kind.SHARED && objects.has(mapping.backing()))
                    .forEach(twin.space()::map);
        }
        return copy;
    }

    /** Whether the search for a fingerprint counts the visits of its pc, which slows it a little. */
    public void countVisits(boolean isWanted) {
        countsVisits = isWanted;
    }

    boolean countsVisits() {
        return countsVisits;
    }

    /** Which visit of its pc, from one, the last fingerprint turned out to be. */
    public long countedVisits() {
        return countedVisits;
    }

    public long stream() {
        return stream;
    }

    public StreamReader reader() {
        return reader;
    }

    public void rewindTo(StreamReader position) {
        reader = position.copy();
    }

    public FingerprintRetries retries() {
        return retries;
    }

    public Collection<ReplayProcess> processes() {
        return processes.values();
    }

    /** Of the last event, on the recording's clock; zero before the first after a checkpoint. */
    public long timeNs() {
        return turn.timeNs();
    }

    /** A copy, for reading ahead. */
    public TurnTracker turn() {
        return turn.copy();
    }

    public Optional<ReplayProcess> process(long serial) {
        return Optional.ofNullable(processes.get(serial));
    }

    public ReplayProcess currentProcess() {
        return process(turn.process())
                .orElseThrow(() -> new Diverged(0, "the recording goes on in a process that does not exist"));
    }

    public ReplayThread currentThread() {
        return currentProcess()
                .thread(turn.thread())
                .orElseThrow(() -> new Diverged(0, "the recording goes on in a thread that does not exist"));
    }

    void add(ReplayProcess process) {
        remove(process.serial());
        processes.put(process.serial(), process);
    }

    void remove(long serial) {
        process(serial).ifPresent(ReplayProcess::close);
        processes.remove(serial);
    }

    /** How many numbered events it has played. */
    public long playedEvents() {
        return playedEvents;
    }

    void countEvents(ReplayProcess process, long more) {
        process.countEvents(more);
        playedEvents += more;
    }

    /** Plays the next event, or a run of up to so many calls and clock reads. False at a checkpoint or the end. */
    public boolean play(long mostEvents) {
        return play(mostEvents, TrapHandler.NONE);
    }

    public boolean play(long mostEvents, TrapHandler trapHandler) {
        return play(mostEvents, RunSpan.THREAD, trapHandler);
    }

    /** Every record of a run counts as an event, also a time or a switch. */
    public boolean play(long mostEvents, RunSpan span, TrapHandler trapHandler) {
        if (!reader.peek()) {
            return false;
        }
        EventCursor event = reader.cursor();
        if (event.isFed() || event.tag() == EventTag.REACH) {
            new Feeder(this, span, trapHandler).play(mostEvents);
            return true;
        }
        if (event.tag() == EventTag.TIME || event.tag() == EventTag.SWITCH) {
            turn.follow(event);
        } else {
            new EventPlayer(this).play(recording.event(event));
        }
        reader.advance();
        return true;
    }

    /** Checks the processes that are here against the checkpoint that the events have led to. */
    public void verify(ChunkRef chunk, Checkpoint checkpoint) {
        loadNewObjects(chunk, checkpoint);
        CheckpointVerifier verifier = new CheckpointVerifier(recording, chunk, checkpoint);
        for (ProcessImage image : checkpoint.processes()) {
            process(image.serial()).ifPresent(process -> {
                boolean keepsThread =
                        turn.process() == image.serial() || image.threads().isEmpty();
                turn.switchTo(
                        image.serial(),
                        keepsThread ? turn.thread() : image.threads().get(0).tid());
                verifier.verify(image, process, tid -> turn.switchTo(image.serial(), tid));
            });
        }
    }

    private void loadNewObjects(ChunkRef chunk, Checkpoint checkpoint) {
        for (SharedImage object : checkpoint.sharedObjects()) {
            if (!objects.has(object.id())) {
                new CheckpointLoader(recording.file(), chunk).load(object, objects);
            }
        }
    }

    public void dropThoseMissingFrom(Checkpoint checkpoint) {
        Set<Long> listed =
                checkpoint.processes().stream().map(ProcessImage::serial).collect(Collectors.toSet());
        for (long serial : List.copyOf(processes.keySet())) {
            if (!listed.contains(serial)) {
                observer.finished(serial);
                remove(serial);
            }
        }
    }

    /** Goes on from a checkpoint: processes that it lacks are gone, and those that are not here are restored from it. */
    public void adopt(ChunkRef chunk, Checkpoint checkpoint) {
        dropThoseMissingFrom(checkpoint);
        objects.retain(checkpoint.sharedObjects().stream().map(SharedImage::id).collect(Collectors.toSet()));
        loadNewObjects(chunk, checkpoint);
        for (ProcessImage image : checkpoint.processes()) {
            if (!processes.containsKey(image.serial())) {
                turn.switchTo(image.serial(), turn.thread());
                add(sandbox.newProcess(image.serial(), image.pid(), objects));
                new CheckpointLoader(recording.file(), chunk).load(image, currentProcess());
            }
        }
        Arrays.fill(clocks, 0);
        turn.passCheckpoint();
    }

    /** Says where the replay stood, and names any mapped file that is known to have changed from outside. */
    public Divergence locate(Diverged failure) {
        Optional<ReplayProcess> process = process(turn.process());
        String suspects = recording.manifest().warnings().stream()
                .map(warning -> warning.file())
                .filter(file -> !file.isEmpty()
                        && process.stream()
                                .flatMap(found -> found.space().mappings().stream())
                                .map(Mapping::name)
                                .anyMatch(file::equals))
                .distinct()
                .map(file -> "; " + file + " was changed from outside while it was mapped")
                .collect(Collectors.joining());
        return new Divergence(
                process.map(ReplayProcess::pid).orElse(0),
                turn.thread(),
                process.map(ReplayProcess::events).orElse(0L) + 1,
                failure.address(),
                failure.getMessage() + suspects);
    }

    /** Ends all processes. The position stays. */
    @Override
    public void close() {
        List.copyOf(processes.keySet()).forEach(this::remove);
        objects.close();
    }
}

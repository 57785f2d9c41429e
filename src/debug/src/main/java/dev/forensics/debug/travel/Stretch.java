package dev.forensics.debug.travel;

import dev.forensics.linux.sys.RangeSet;
import dev.forensics.replay.engine.GroupReplay;
import dev.forensics.replay.engine.ReplayObserver;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.Sandbox;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.replay.stream.StreamReader;
import dev.forensics.replay.stream.TurnTracker;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.checkpoint.ProcessImage;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A process's records from a checkpoint, or from its birth, up to the next checkpoint. One from an observed checkpoint has no records, so nothing ever runs in it. */
final class Stretch implements AutoCloseable {
    private static final ReplayObserver UNOBSERVED = new ReplayObserver() {};

    final long stream;
    final long timeNs;
    /** For a newborn process, its parent's labels with its own threads and count of events. */
    final ProcessImage image;

    private final IncidentStreams recording;
    private final StreamReader first;
    private final Origin origin;
    private final Optional<Manifest.CheckpointInfo> checkpoint;
    private @Nullable StretchIndex index;
    private boolean isVerified;

    private sealed interface Origin {}

    private record Stored(ChunkRef chunk, Checkpoint checkpoint) implements Origin {}

    private record Birth(GroupReplay group) implements Origin {}

    private Stretch(
            IncidentStreams recording,
            long stream,
            long timeNs,
            ProcessImage image,
            StreamReader first,
            Origin origin) {
        this.recording = recording;
        this.stream = stream;
        this.timeNs = timeNs;
        this.image = image;
        this.first = first;
        this.origin = origin;
        this.checkpoint = origin instanceof Stored stored ? recording.infoOf(stored.checkpoint) : Optional.empty();
    }

    /** One for each checkpoint that has the process, oldest first. */
    static List<Stretch> fromCheckpoints(IncidentStreams recording, long serial) {
        List<Stretch> stretches = new ArrayList<>();
        for (long stream : recording.streamsOf(serial)) {
            StreamReader reader = recording.reader(stream);
            for (Optional<ChunkRef> chunk; (chunk = reader.nextCheckpoint()).isPresent(); ) {
                Checkpoint checkpoint = recording.checkpoint(chunk.get());
                for (ProcessImage image : checkpoint.processes()) {
                    if (image.serial() == serial) {
                        stretches.add(new Stretch(
                                recording,
                                stream,
                                checkpoint.timeNs(),
                                image,
                                recording.isObserved(checkpoint)
                                        ? new StreamReader(recording.file(), List.of())
                                        : reader.copy(),
                                new Stored(chunk.get(), checkpoint)));
                    }
                }
            }
        }
        stretches.sort(Comparator.comparingLong(stretch -> stretch.timeNs));
        return stretches;
    }

    /** Takes over a group that stands just after the child's fork. */
    static Stretch fromBirth(Stretch parent, GroupReplay group, ProcessInfo info) {
        ReplayProcess child = group.process(info.serial()).orElseThrow();
        ProcessImage labels = parent.image;
        ProcessImage image = new ProcessImage(
                info.serial(),
                info.pid(),
                0,
                child.events(),
                List.of(),
                RangeSet.EMPTY,
                child.threads().stream().map(child::imageOf).toList(),
                labels.executable(),
                labels.auxiliaryVector(),
                labels.trampolineAreas(),
                labels.descriptors());
        return new Stretch(
                parent.recording,
                group.stream(),
                info.startNs(),
                image,
                group.reader().copy(),
                new Birth(group));
    }

    Map<Integer, String> threadNames() {
        return image.threads().stream()
                .collect(Collectors.toMap(ThreadImage::tid, ThreadImage::name, (one, other) -> one));
    }

    /** Empty for a birth. */
    Optional<Manifest.CheckpointInfo> checkpoint() {
        return checkpoint;
    }

    boolean beginsWithExec() {
        return checkpoint.filter(info -> info.reason().equals("exec")).isPresent();
    }

    boolean isObserved() {
        return checkpoint.filter(Manifest.CheckpointInfo::observed).isPresent();
    }

    /** Whether the records of an earlier stretch lead up to this one. */
    boolean continues(Stretch earlier) {
        return origin instanceof Stored stored
                && stored.checkpoint.continuous()
                && !isObserved()
                && earlier.reader().nextCheckpoint().equals(Optional.of(stored.chunk));
    }

    StreamReader reader() {
        return first.copy();
    }

    int recordOf(StreamReader reader) {
        return (int) (reader.ordinal() - first.ordinal());
    }

    StretchIndex index() {
        if (index == null) {
            index = new StretchIndex(recording, reader(), image);
        }
        return index;
    }

    /** The first record after a time, if the stretch lasts that long. */
    OptionalInt recordAt(long wantedNs) {
        TurnTracker turn = origin instanceof Birth birth ? birth.group.turn() : new TurnTracker();
        for (StreamReader reader = reader(); reader.peek(); reader.advance()) {
            turn.follow(reader.cursor());
            if (turn.timeNs() >= wantedNs) {
                return OptionalInt.of(recordOf(reader) + 1);
            }
        }
        return OptionalInt.empty();
    }

    /** A new group at the first record. */
    GroupReplay restore(Sandbox sandbox) {
        if (origin instanceof Birth birth) {
            return birth.group.copy(UNOBSERVED);
        }
        GroupReplay group = new GroupReplay(recording, sandbox, stream, UNOBSERVED);
        try {
            adopt(group);
            return group;
        } catch (RuntimeException e) {
            group.close();
            throw e;
        }
    }

    /** For a group that has played all of the stretch that this one {@link #continues}. */
    void receive(GroupReplay group) {
        if (!isVerified && origin instanceof Stored stored) {
            group.verify(stored.chunk, stored.checkpoint);
            isVerified = true;
        }
        adopt(group);
    }

    private void adopt(GroupReplay group) {
        if (origin instanceof Stored stored) {
            group.rewindTo(first);
            group.adopt(stored.chunk, stored.checkpoint);
        }
    }

    static GroupReplay copyOf(GroupReplay group) {
        return group.copy(UNOBSERVED);
    }

    @Override
    public void close() {
        if (origin instanceof Birth birth) {
            birth.group.close();
        }
    }
}

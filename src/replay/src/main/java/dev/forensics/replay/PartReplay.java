package dev.forensics.replay;

import dev.forensics.replay.engine.Divergence;
import dev.forensics.replay.engine.GroupReplay;
import dev.forensics.replay.engine.ReplayObserver;
import dev.forensics.replay.engine.RunSpan;
import dev.forensics.replay.engine.TrapHandler;
import dev.forensics.replay.process.Diverged;
import dev.forensics.replay.process.Sandbox;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.replay.stream.StreamReader;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.frame.ChunkRef;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Replays one part of every stream, from checkpoint to checkpoint, and keeps the tally. */
final class PartReplay {
    private final IncidentStreams recording;
    private final Sandbox sandbox;
    private final ReplayScope scope;
    private final OutputMerger output;
    private final Set<Long> playedStreams = new HashSet<>();
    private final Set<Long> shownOutputs = new HashSet<>();
    private final Observer observer = new Observer();
    private final ReplayTally tally = new ReplayTally();
    private final ReplayPart part;

    /** A checkpoint from which a stretch can be played again. */
    private record Start(ChunkRef chunk, Checkpoint checkpoint, StreamReader after) {}

    PartReplay(IncidentStreams recording, Sandbox sandbox, ReplayScope scope, ReplayPart part, OutputMerger output) {
        this.part = part;
        this.recording = recording;
        this.sandbox = sandbox;
        this.scope = scope;
        this.output = output;
    }

    ReplayTally replayAll() {
        for (long stream : recording.streams().keySet()) {
            if (!playedStreams.contains(stream)) {
                try (GroupReplay group = new GroupReplay(recording, sandbox, stream, observer)) {
                    replay(group);
                }
            }
        }
        return tally;
    }

    private void replay(GroupReplay group) {
        playedStreams.add(group.stream());
        Start start = null;
        do {
            start = playStretch(group, start);
        } while (start != null && !part.endsBy(start.chunk));
        if (start != null) {
            group.dropThoseMissingFrom(start.checkpoint);
        }
    }

    /** Plays up to the next checkpoint, and returns that. After a divergence it goes on from there all the same. */
    private @Nullable Start playStretch(GroupReplay group, @Nullable Start start) {
        Divergence firstFailure = null;
        long eventsBefore = tally.events;
        Start next = null;
        boolean isPastCheckpoint = false;
        group.retries().reset();
        for (boolean isDone = false; !isDone; ) {
            try {
                isPastCheckpoint = false;
                if (start != null) {
                    group.adopt(start.chunk, start.checkpoint);
                    tally.hasStarted = true;
                }
                playEvents(group);
                next = findCheckpoint(group);
                isPastCheckpoint = true;
                arrive(group, next);
                isDone = true;
            } catch (Diverged failure) {
                firstFailure = firstFailure == null ? group.locate(failure) : firstFailure;
                group.close();
                isDone = start == null || !group.retries().tryAnother();
                if (isDone) {
                    tally.divergences.add(firstFailure);
                    next = isPastCheckpoint ? next : findCheckpoint(group);
                } else if (start != null) {
                    tally.events = eventsBefore;
                    group.rewindTo(start.after);
                }
            }
        }
        return next;
    }

    private void playEvents(GroupReplay group) {
        long before = group.playedEvents();
        try {
            while (!group.processes().isEmpty() && group.reader().peek()) {
                group.play(Long.MAX_VALUE, RunSpan.EVERYTHING, TrapHandler.NONE);
            }
        } finally {
            tally.events += group.playedEvents() - before;
        }
    }

    private @Nullable Start findCheckpoint(GroupReplay group) {
        for (Optional<ChunkRef> chunk; (chunk = group.reader().nextCheckpoint()).isPresent(); ) {
            if (group.processes().isEmpty() && (part.startsAfter(chunk.get()) || part.endsBy(chunk.get()))) {
                continue;
            }
            Checkpoint checkpoint = recording.checkpoint(chunk.get());
            if (recording.isObserved(checkpoint)) {
                group.close();
                continue;
            }
            boolean isWanted = !scope.skips(checkpoint.id())
                    && checkpoint.processes().stream().anyMatch(process -> scope.needs(process.pid()));
            if (isWanted || !group.processes().isEmpty()) {
                return new Start(chunk.get(), checkpoint, group.reader().copy());
            }
        }
        return null;
    }

    private void arrive(GroupReplay group, @Nullable Start next) {
        if (next == null) {
            group.processes().forEach(process -> tally.finishedProcesses.add(process.serial()));
        } else if (next.checkpoint.continuous() && !group.processes().isEmpty()) {
            group.verify(next.chunk, next.checkpoint);
            tally.checkpointsVerified++;
        } else {
            group.close();
        }
    }

    private final class Observer implements ReplayObserver {
        @Override
        public boolean wantsOutputOf(int pid) {
            return scope.showsOutputOf(pid);
        }

        @Override
        public void wroteOutput(long sequence, int stream, Stream<byte[]> pieces) {
            // A stretch that is played again must not print again.
            if (shownOutputs.add(sequence)) {
                pieces.forEach(piece -> output.add(sequence, stream, piece));
            }
        }

        @Override
        public void outputSettled() {
            output.sourceSettled();
        }

        @Override
        public boolean followsFork(int pid) {
            return scope.needs(pid);
        }

        @Override
        public void forked(GroupReplay child) {
            if (!playedStreams.contains(child.stream())) {
                replay(child);
            }
        }

        @Override
        public void finished(long process) {
            tally.finishedProcesses.add(process);
        }
    }
}

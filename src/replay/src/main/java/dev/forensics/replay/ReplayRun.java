package dev.forensics.replay;

import dev.forensics.linux.ForensicsException;
import dev.forensics.replay.engine.GroupReplay;
import dev.forensics.replay.engine.Recording;
import dev.forensics.replay.engine.ReplayObserver;
import dev.forensics.replay.engine.StreamReader;
import dev.forensics.replay.process.Diverged;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.ReplayThread;
import dev.forensics.replay.process.Sandbox;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.event.EventCursor;
import dev.forensics.trace.manifest.Manifest.End;
import dev.forensics.trace.manifest.Manifest.Gap;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.store.ChunkRef;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Replays every stream of an incident from checkpoint to checkpoint, and keeps the score. */
final class ReplayRun {
    private final Recording recording;
    private final Sandbox sandbox;
    private final Selection selection;
    private final OutputMerger output;
    private final List<Divergence> divergences = new ArrayList<>();
    private final Set<Long> playedStreams = new HashSet<>();
    private final Set<Long> finishedProcesses = new HashSet<>();
    private final Set<Long> shownOutputs = new HashSet<>();
    private final Observer observer = new Observer();
    private long events;
    private int checkpointsVerified;
    private boolean hasStarted;

    /** A checkpoint from which a stretch can be played again. */
    private record Start(ChunkRef chunk, Checkpoint checkpoint, StreamReader after) {}

    ReplayRun(Recording recording, Sandbox sandbox, Selection selection, OutputMerger output) {
        this.recording = recording;
        this.sandbox = sandbox;
        this.selection = selection;
        this.output = output;
    }

    ReplayResult replayAll(ReplayOptions options, long startedNs) {
        for (long stream : recording.streams().keySet()) {
            if (!playedStreams.contains(stream)) {
                try (GroupReplay group = new GroupReplay(recording, sandbox, stream, observer)) {
                    replay(group);
                }
            }
        }
        output.flush();
        if (!hasStarted) {
            throw new ForensicsException("there is nothing to replay: the incident holds no checkpoint to start from.");
        }
        List<Gap> gaps = selection.gaps();
        gaps.forEach(gap -> options.warnings()
                .accept("the recording of process " + gap.pids().get(0) + " has a gap (" + gap.cause() + ")"));
        Optional<ProcessInfo> main = selection.mainProcess();
        End end = main.map(ProcessInfo::end).orElse(null);
        boolean isEndInGap = end != null
                ? end.inGap()
                : gaps.stream()
                        .anyMatch(gap -> gap.endNs() == 0
                                && gap.pids()
                                        .contains(main.map(ProcessInfo::pid).orElse(0)));
        return new ReplayResult(
                List.copyOf(divergences),
                events,
                checkpointsVerified,
                gaps.size(),
                selection.isFromStart(),
                !isEndInGap
                        && main.filter(process -> finishedProcesses.contains(process.serial()))
                                .isPresent(),
                Math.max(0, recording.manifest().endNs() - selection.startNs()) / 1e9,
                (System.nanoTime() - startedNs) / 1e9,
                end);
    }

    private void replay(GroupReplay group) {
        playedStreams.add(group.stream());
        Start start = null;
        do {
            start = playStretch(group, start);
        } while (start != null);
    }

    /** Plays up to the next checkpoint, and returns that. After a divergence it goes on from there all the same. */
    private @Nullable Start playStretch(GroupReplay group, @Nullable Start start) {
        Divergence firstFailure = null;
        long eventsBefore = events;
        Start next = null;
        boolean isPastCheckpoint = false;
        group.candidates().reset();
        for (boolean isDone = false; !isDone; ) {
            try {
                isPastCheckpoint = false;
                if (start != null) {
                    group.adopt(start.chunk, start.checkpoint);
                    hasStarted = true;
                }
                playEvents(group);
                next = findCheckpoint(group);
                isPastCheckpoint = true;
                arrive(group, next);
                isDone = true;
            } catch (Diverged failure) {
                firstFailure = firstFailure == null ? group.locate(failure) : firstFailure;
                group.close();
                isDone = start == null || !group.candidates().tryAnother();
                if (isDone) {
                    divergences.add(firstFailure);
                    next = isPastCheckpoint ? next : findCheckpoint(group);
                } else if (start != null) {
                    events = eventsBefore;
                    group.rewindTo(start.after);
                }
            }
        }
        return next;
    }

    private void playEvents(GroupReplay group) {
        while (!group.processes().isEmpty() && group.reader().peek()) {
            ReplayProcess counted = group.reader().cursor().isNumbered() ? group.currentProcess() : null;
            long before = counted == null ? 0 : counted.events();
            group.play(Long.MAX_VALUE);
            events += counted == null ? 0 : counted.events() - before;
        }
    }

    private @Nullable Start findCheckpoint(GroupReplay group) {
        for (Optional<ChunkRef> chunk; (chunk = group.reader().nextCheckpoint()).isPresent(); ) {
            Checkpoint checkpoint = Checkpoint.decode(recording.file().read(chunk.get()));
            boolean isWanted = !selection.skips(checkpoint.id())
                    && checkpoint.processes().stream().anyMatch(process -> selection.needs(process.pid()));
            if (isWanted || !group.processes().isEmpty()) {
                return new Start(chunk.get(), checkpoint, group.reader().copy());
            }
        }
        return null;
    }

    private void arrive(GroupReplay group, @Nullable Start next) {
        if (next == null) {
            group.processes().forEach(process -> finishedProcesses.add(process.serial()));
        } else if (next.checkpoint.continuous() && !group.processes().isEmpty()) {
            group.verify(next.chunk, next.checkpoint);
            checkpointsVerified++;
        } else {
            group.close();
        }
    }

    private final class Observer implements ReplayObserver {
        @Override
        public void wroteOutput(ReplayProcess process, ReplayThread thread, EventCursor call) {
            // A stretch that is played again must not print again.
            if (!selection.showsOutputOf(process.pid()) || !shownOutputs.add(call.outputSequence())) {
                return;
            }
            for (EventCursor.Effect effect : call.effects()) {
                long address = effect.argument() < 0
                        ? effect.address()
                        : thread.registers().callArgument(effect.argument());
                for (long done = 0; effect.sent() && done < effect.length(); done += OutputMerger.PIECE_BYTES) {
                    int length = (int) Math.min(OutputMerger.PIECE_BYTES, effect.length() - done);
                    output.add(
                            call.outputSequence(),
                            call.stream(),
                            process.shell().memory().read(address + done, length));
                }
            }
        }

        @Override
        public boolean followsFork(int pid) {
            return selection.needs(pid);
        }

        @Override
        public void forked(GroupReplay child) {
            if (!playedStreams.contains(child.stream())) {
                replay(child);
            }
        }

        @Override
        public void finished(long process) {
            finishedProcesses.add(process);
        }
    }
}

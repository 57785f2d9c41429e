package dev.forensics.debug.probe;

import dev.forensics.replay.engine.Divergence;
import dev.forensics.replay.engine.GroupReplay;
import dev.forensics.replay.engine.ReplayObserver;
import dev.forensics.replay.engine.RunSpan;
import dev.forensics.replay.engine.TrapHandler.Verdict;
import dev.forensics.replay.process.Diverged;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.Sandbox;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.replay.stream.ProcessAncestry;
import dev.forensics.replay.stream.StreamReader;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventCursor;
import dev.forensics.trace.event.EventTag;
import dev.forensics.trace.frame.ChunkRef;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Replays and verifies the exact stretches of an incident, one group after another, with a watch on each process. */
public final class WatchedReplay implements ReplayObserver {
    private static final Set<Integer> CHANGES = Set.of(EventTag.PATCH, EventTag.MAP, EventTag.ADDRESS_SPACE);

    /** What the replay is for. */
    public interface Watcher {
        /** For each process that is wanted, before it first runs. The clock is that of its group. */
        ProcessWatch watch(ReplayProcess process, ReplayClock clock);

        /** Whether a stretch is to be played, which begins at a checkpoint. Times are on the recording's clock. */
        default boolean wantsStretch(Checkpoint start) {
            return true;
        }

        /** What was seen of a group since the last such call stands, or else is void because it diverged. */
        default void endStretch(long stream, boolean stands) {}

        default boolean isSatisfied() {
            return false;
        }
    }

    private record Start(ChunkRef chunk, Checkpoint checkpoint, StreamReader after) {}

    private final IncidentStreams recording;
    private final Watcher watcher;
    private final int pid;
    private final ProcessAncestry lineage;
    private final Set<Long> playedStreams = new HashSet<>();
    private final List<Divergence> divergences = new ArrayList<>();
    private long forkNs;

    private WatchedReplay(IncidentStreams recording, int pid, Watcher watcher) {
        this.recording = recording;
        this.watcher = watcher;
        this.pid = pid;
        this.lineage = ProcessAncestry.of(recording.manifest(), pid);
    }

    /** A pid of zero means all. After a divergence, which is returned, that group goes on at its next checkpoint. */
    public static List<Divergence> play(IncidentStreams recording, int pid, Watcher watcher) {
        recording.requireCpuFeatures();
        try (Sandbox sandbox = new Sandbox(recording.file(), recording.longestRunNs())) {
            WatchedReplay replay = new WatchedReplay(recording, pid, watcher);
            for (long stream : recording.streams().keySet()) {
                try (GroupReplay group = new GroupReplay(recording, sandbox, stream, replay)) {
                    replay.forked(group);
                }
            }
            return replay.divergences;
        }
    }

    @Override
    public boolean followsFork(int child) {
        return pid == 0 || lineage.pids().contains(child);
    }

    @Override
    public void forked(GroupReplay group) {
        if (playedStreams.add(group.stream())) {
            new GroupRun(group).playAll();
        }
    }

    private final class GroupRun {
        private final GroupReplay group;
        private final ReplayClock clock;
        private final Map<ReplayProcess, ProcessWatch> watches = new HashMap<>();

        GroupRun(GroupReplay group) {
            this.group = group;
            this.clock = new ReplayClock(group, forkNs);
        }

        void playAll() {
            Start start = null;
            do {
                start = playStretch(start);
                watcher.endStretch(group.stream(), true);
            } while (start != null && !watcher.isSatisfied());
        }

        /** Returns the next checkpoint from which there is something to play. */
        private @Nullable Start playStretch(@Nullable Start start) {
            group.retries().reset();
            for (Divergence first = null; ; ) {
                StreamReader beforeCheckpoint = null;
                try {
                    if (start != null) {
                        group.adopt(start.chunk, start.checkpoint);
                        clock.beginStretch(start.checkpoint.timeNs());
                    }
                    while (!group.processes().isEmpty() && group.reader().peek() && !watcher.isSatisfied()) {
                        step(group.reader().cursor());
                    }
                    standBack();
                    beforeCheckpoint = group.reader().copy();
                    return watcher.isSatisfied() ? null : nextStart();
                } catch (Diverged failure) {
                    first = first == null ? group.locate(failure) : first;
                    watches.clear();
                    group.close();
                    watcher.endStretch(group.stream(), false);
                    if (start == null || !group.retries().tryAnother()) {
                        divergences.add(first);
                        group.rewindTo(beforeCheckpoint == null ? group.reader() : beforeCheckpoint);
                        return nextStart();
                    }
                    group.rewindTo(start.after);
                }
            }
        }

        private @Nullable Start nextStart() {
            for (Optional<ChunkRef> next; (next = group.reader().nextCheckpoint()).isPresent(); group.close()) {
                Checkpoint checkpoint = recording.checkpoint(next.get());
                if (recording.isObserved(checkpoint)) {
                    continue;
                }
                if (checkpoint.continuous() && !group.processes().isEmpty()) {
                    group.verify(next.get(), checkpoint);
                } else {
                    group.close();
                }
                if (checkpoint.processes().stream().anyMatch(process -> followsFork(process.pid()))
                        && watcher.wantsStretch(checkpoint)) {
                    return new Start(next.get(), checkpoint, group.reader().copy());
                }
            }
            return null;
        }

        private void step(EventCursor record) {
            int tag = record.tag();
            ReplayProcess process = group.process(group.turn().process()).orElse(null);
            if (tag == EventTag.TIME || tag == EventTag.SWITCH) {
                group.play(1);
                return;
            }
            boolean isRun = record.isFed() || tag == EventTag.REACH;
            Event change = CHANGES.contains(tag) ? recording.event(record) : null;
            ProcessWatch watch = process == null ? null : watchOf(process);
            clock.beginStep(process == null ? 0 : process.events(), isRun);
            forkNs = clock.timeNs();
            if (!isRun) {
                standBack();
            } else if (watch != null) {
                watch.beforeRun(group.currentThread());
            }
            if (tag == EventTag.FORK && watch != null) {
                watch.beforeFork();
            }
            try {
                // A watch hears only of its own process, so a run has no other.
                group.play(
                        Long.MAX_VALUE,
                        group.processes().size() == 1 ? RunSpan.EVERYTHING : RunSpan.PROCESS,
                        arrival -> watch != null && watch.absorbs(arrival) ? Verdict.GO_ON : Verdict.NOT_MINE);
            } finally {
                if (watch != null && group.processes().contains(process)) {
                    watch.played();
                }
            }
            if (change instanceof Event.Memory) {
                // The recorder writes to any member.
                watches.values().forEach(each -> each.changed(change));
            } else if (change != null && watch != null) {
                watch.changed(change);
            }
        }

        private @Nullable ProcessWatch watchOf(ReplayProcess process) {
            if ((pid == 0 || pid == process.pid()) && !watches.containsKey(process)) {
                watches.put(process, watcher.watch(process, clock));
                process.hookRuns(watches.get(process));
            }
            return watches.get(process);
        }

        private void standBack() {
            watches.keySet().retainAll(group.processes());
            watches.values().forEach(ProcessWatch::standBack);
        }
    }
}

package dev.forensics.debug.events;

import dev.forensics.linux.sys.Kernel;
import dev.forensics.replay.engine.Divergence;
import dev.forensics.replay.engine.GroupReplay;
import dev.forensics.replay.engine.ReplayObserver;
import dev.forensics.replay.process.Diverged;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.Sandbox;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.replay.stream.StreamReader;
import dev.forensics.replay.stream.TurnTracker;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventCursor;
import dev.forensics.trace.event.EventTag;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.syscall.Syscall;
import dev.forensics.trace.syscall.SyscallTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Decodes events by replaying them. The recording holds neither a call's arguments nor what it sent, but both are in
 * the replayed process just after the call. A stop there costs as much as hundreds of calls played in a run, so the
 * walk reads ahead, and stops only at events that are wanted or that rename a descriptor.
 */
public final class EventWalk {
    private static final int ARGUMENTS = 6;

    private final IncidentStreams recording;

    private final EventFilter filter;
    private final int mostBytes;
    private final Consumer<DecodedEvent> sink;
    private final Set<Long> walkedStreams = new HashSet<>();
    private final Map<Long, DescriptorNames> descriptors = new HashMap<>();
    private final List<Divergence> divergences = new ArrayList<>();
    private final ReplayObserver observer = new Forks();
    /** Events have no time of their own until the first time stamp after a checkpoint or a fork. */
    private long stretchStartNs;

    private EventWalk(IncidentStreams recording, EventFilter filter, int mostBytes, Consumer<DecodedEvent> sink) {
        this.recording = recording;

        this.filter = filter;
        this.mostBytes = mostBytes;
        this.sink = sink;
    }

    /**
     * Each group's events come in order, one group after another. After a divergence, which is returned, the walk goes
     * on at the next checkpoint.
     *
     * @param mostBytes of each buffer's content
     */
    public static List<Divergence> walk(
            IncidentStreams recording, EventFilter filter, int mostBytes, Consumer<DecodedEvent> sink) {
        recording.requireCpuFeatures();
        try (Sandbox sandbox = new Sandbox(recording.file(), recording.longestRunNs())) {
            EventWalk walk = new EventWalk(recording, filter, mostBytes, sink);
            for (long stream : recording.streams().keySet()) {
                try (GroupReplay group = new GroupReplay(recording, sandbox, stream, walk.observer)) {
                    walk.walk(group);
                }
            }
            return walk.divergences;
        }
    }

    private void walk(GroupReplay group) {
        if (!walkedStreams.add(group.stream())) {
            return;
        }
        List<Manifest.CheckpointInfo> ahead =
                new ArrayList<>(recording.manifest().checkpoints());
        ahead.removeIf(info -> info.stream() != group.stream());
        play(group, () -> {});
        for (Optional<ChunkRef> chunk;
                !filter.isSatisfied() && (chunk = group.reader().nextCheckpoint()).isPresent(); ) {
            Checkpoint checkpoint = recording.checkpoint(chunk.get());
            int index = ahead.stream().map(Manifest.CheckpointInfo::id).toList().indexOf(checkpoint.id());
            boolean isWanted = index < 0
                    || filter.wantsStretch(ahead.get(index), index + 1 < ahead.size() ? ahead.get(index + 1) : null);
            if (!isWanted || !checkpoint.continuous()) {
                group.close();
            }
            if (isWanted) {
                ChunkRef start = chunk.get();
                stretchStartNs = checkpoint.timeNs();
                checkpoint
                        .processes()
                        .forEach(image -> descriptors.put(image.serial(), new DescriptorNames(image.descriptors())));
                play(group, () -> group.adopt(start, checkpoint));
            }
        }
    }

    private void play(GroupReplay group, Runnable restore) {
        try {
            restore.run();
            while (!group.processes().isEmpty() && group.reader().peek() && !filter.isSatisfied()) {
                if (!group.reader().cursor().isFed()) {
                    playRareEvent(group);
                    continue;
                }
                long unwanted = countUnwanted(group);
                ReplayProcess process = group.currentProcess();
                for (long last = process.events() + unwanted; process.events() < last; ) {
                    group.play(last - process.events());
                }
                if (unwanted == 0) {
                    playCall(group);
                }
            }
        } catch (Diverged failure) {
            divergences.add(group.locate(failure));
            group.close();
        }
    }

    /** How many calls and clock reads come before the next at which to stop. */
    private long countUnwanted(GroupReplay group) {
        StreamReader reader = group.reader().copy();
        TurnTracker turn = group.turn();
        long count = 0;
        for (; reader.peekInBuffer(); reader.advance()) {
            EventCursor event = reader.cursor();
            if (event.tag() == EventTag.TIME) {
                turn.follow(event);
            } else if (!event.isFed()
                    || DescriptorNames.areChangedBy(event.callNumber(), event.result())
                    || filter.wants(callHeader(group, event, count + 1, turn.timeNs()))) {
                break;
            } else {
                count++;
            }
        }
        return count;
    }

    private EventHeader callHeader(GroupReplay group, EventCursor event, long ahead, long timeNs) {
        ReplayProcess process = group.currentProcess();
        return new EventHeader(
                process.pid(),
                group.currentThread().tid(),
                process.events() + ahead,
                sinceStart(timeNs),
                SyscallTable.name(event.callNumber()),
                event.isClock(),
                Kernel.isError(event.result()));
    }

    private void playCall(GroupReplay group) {
        EventCursor event = group.reader().cursor();
        EventHeader header = callHeader(group, event, 1, group.timeNs());
        Optional<Syscall> row = SyscallTable.lookup(event.callNumber());
        long result = event.result();
        List<EventCursor.Effect> effects = event.effects();
        int stream = event.stream();
        group.play(1);
        if (row.isEmpty()) {
            emit(header, "call", header.name() + "() = " + result);
            return;
        }
        long[] arguments = IntStream.range(0, ARGUMENTS)
                .mapToLong(group.currentThread().registers()::callArgument)
                .toArray();
        ReplayProcess process = group.currentProcess();
        PlayedCall call = new PlayedCall(row.get().resolve(arguments), arguments, result, effects, process.memory());
        if (!filter.wants(header)) {
            namesOf(process).follow(call);
            return;
        }
        DecodedEvent decoded = new CallDecoder(call, namesOf(process), mostBytes).decode(header, stream);
        if (filter.wantsDescriptors(Stream.concat(call.descriptors().stream(), Stream.ofNullable(decoded.fd()))
                .toList())) {
            sink.accept(decoded);
        }
    }

    private DescriptorNames namesOf(ReplayProcess process) {
        return descriptors.computeIfAbsent(process.serial(), serial -> new DescriptorNames(Map.of()));
    }

    private void playRareEvent(GroupReplay group) {
        EventCursor cursor = group.reader().cursor();
        if (RareEvent.isShown(cursor.tag())) {
            Event event = recording.event(cursor);
            if (event instanceof Event.Fork fork) {
                descriptors.put(fork.child(), namesOf(group.currentProcess()).copy());
                stretchStartNs = Math.max(stretchStartNs, group.timeNs());
            }
            Optional<ReplayProcess> subject = event instanceof Event.ProcessEnd end
                    ? group.process(end.process())
                    : Optional.of(group.currentProcess());
            subject.ifPresent(process -> {
                RareEvent shown = RareEvent.of(event);
                emit(
                        new EventHeader(
                                process.pid(),
                                threadOf(event, group, process),
                                process.events() + (cursor.isNumbered() ? 1 : 0),
                                sinceStart(group.timeNs()),
                                shown.name(),
                                event instanceof Event.Instruction,
                                false),
                        shown.kind(),
                        shown.text());
            });
        }
        group.play(1);
    }

    private static int threadOf(Event event, GroupReplay group, ReplayProcess process) {
        if (event instanceof Event.ThreadStart start) {
            return start.thread().tid();
        } else if (event instanceof Event.ThreadEnd end) {
            return end.tid();
        }
        return event instanceof Event.ProcessEnd
                ? process.pid()
                : group.currentThread().tid();
    }

    private long sinceStart(long timeNs) {
        return Math.max(
                0, Math.max(timeNs, stretchStartNs) - recording.manifest().startNs());
    }

    private void emit(EventHeader header, String kind, String text) {
        if (filter.wants(header) && filter.wantsDescriptors(List.of())) {
            sink.accept(DecodedEvent.plain(header, kind, text));
        }
    }

    private final class Forks implements ReplayObserver {
        @Override
        public boolean followsFork(int pid) {
            return filter.wantsChild(pid);
        }

        @Override
        public void forked(GroupReplay child) {
            long parentStartNs = stretchStartNs;
            walk(child);
            stretchStartNs = parentStartNs;
        }
    }
}

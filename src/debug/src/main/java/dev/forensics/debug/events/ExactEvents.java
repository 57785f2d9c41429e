package dev.forensics.debug.events;

import dev.forensics.linux.sys.Kernel;
import dev.forensics.replay.engine.GroupReplay;
import dev.forensics.replay.engine.ReplayObserver;
import dev.forensics.replay.engine.RunSpan;
import dev.forensics.replay.engine.TrapHandler;
import dev.forensics.replay.process.Diverged;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.stream.StreamReader;
import dev.forensics.replay.stream.TurnTracker;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventCursor;
import dev.forensics.trace.event.EventTag;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.syscall.SyscallTable;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Decodes one group's events by replaying them, for as long as its recording is continuous and wanted. The recording holds
 * neither a call's arguments nor what it sent, but both are in the replayed process just after the call. A stop there
 * costs as much as hundreds of calls played in a run, so this reads ahead, and stops only at events that are wanted or
 * that rename a descriptor.
 */
final class ExactEvents implements EventSource {
    private final WalkContext context;
    private final EventFilter filter;
    private final GroupReplay group;
    private final Queue<DecodedEvent> decoded = new ArrayDeque<>();
    /** Events have no time of their own until the first time stamp after a checkpoint or a fork. */
    private long startNs;

    private boolean hasForked;
    private boolean isEnded;

    /** {@code group} makes the replay, which must report to the observer that it is given. */
    private ExactEvents(
            WalkContext context,
            Consumer<ExactEvents> children,
            long startNs,
            Function<ReplayObserver, GroupReplay> group) {
        this.context = context;
        this.filter = context.filter;
        this.startNs = startNs;
        this.group = group.apply(new Forks(children));
    }

    /** {@code after} stands just past the checkpoint. {@code children} takes over those that are forked into other groups. */
    static ExactEvents from(
            WalkContext context,
            Consumer<ExactEvents> children,
            ChunkRef chunk,
            Checkpoint checkpoint,
            StreamReader after) {
        ExactEvents events = new ExactEvents(
                context,
                children,
                checkpoint.timeNs(),
                observer -> new GroupReplay(context.recording, context.sandbox(), chunk.stream(), observer));
        events.group.rewindTo(after);
        events.unlessDiverged(() -> events.adopt(chunk, checkpoint));
        return events;
    }

    private void adopt(ChunkRef chunk, Checkpoint checkpoint) {
        startNs = checkpoint.timeNs();
        context.descriptors.adopt(checkpoint);
        group.adopt(chunk, checkpoint);
    }

    @Override
    public long timeNs() {
        return decoded.isEmpty()
                ? sinceStart(group.timeNs())
                : decoded.element().timeNs();
    }

    @Override
    public boolean advance(Consumer<DecodedEvent> sink) {
        if (!decoded.isEmpty()) {
            sink.accept(decoded.remove());
            return true;
        }
        // A child gets its turn at once, or thousands might be waiting for theirs.
        hasForked = false;
        while (decoded.isEmpty() && !hasForked && !isEnded && !filter.isSatisfied()) {
            unlessDiverged(this::playOn);
        }
        return !decoded.isEmpty() || (!isEnded && !filter.isSatisfied());
    }

    private void unlessDiverged(Runnable work) {
        try {
            work.run();
        } catch (Diverged failure) {
            context.divergences.add(group.locate(failure));
            group.processes().forEach(process -> context.descriptors.forget(process.serial()));
            isEnded = true;
        }
    }

    private void playOn() {
        if (group.processes().isEmpty()) {
            isEnded = true;
        } else if (!group.reader().peek()) {
            passCheckpoint();
        } else {
            long unwanted = countUnwanted();
            for (long end = group.reader().ordinal() + unwanted; group.reader().ordinal() < end; ) {
                group.play(end - group.reader().ordinal(), RunSpan.GROUP, TrapHandler.NONE);
            }
            if (unwanted == 0 && group.reader().cursor().isFed()) {
                playCall();
            } else if (unwanted == 0) {
                playRareEvent();
            }
        }
    }

    private void passCheckpoint() {
        Optional<ChunkRef> chunk = group.reader().nextCheckpoint();
        Optional<Checkpoint> next = chunk.map(context.recording::checkpoint)
                .filter(Checkpoint::continuous)
                .filter(context::take);
        isEnded = next.isEmpty();
        next.ifPresent(checkpoint -> adopt(chunk.orElseThrow(), checkpoint));
    }

    /** How many calls, clock reads, times and changes of turn come before the next event at which to stop. */
    private long countUnwanted() {
        StreamReader reader = group.reader().copy();
        TurnTracker turn = group.turn();
        Map<ReplayProcess, Long> ahead = new HashMap<>();
        for (; reader.peekInBuffer() && reader.cursor().tag() < EventTag.MEMORY; reader.advance()) {
            EventCursor event = reader.cursor();
            turn.follow(event);
            ReplayProcess process = group.process(turn.process()).orElse(null);
            if (event.isFed()
                    && (process == null
                            || DescriptorNames.areChangedBy(event.callNumber(), event.result())
                            || filter.wants(callHeader(event, process, ahead.merge(process, 1L, Long::sum), turn)))) {
                break;
            }
        }
        return reader.ordinal() - group.reader().ordinal();
    }

    private EventHeader callHeader(EventCursor event, ReplayProcess process, long ahead, TurnTracker turn) {
        return new EventHeader(
                process.pid(),
                turn.thread(),
                process.events() + ahead,
                sinceStart(turn.timeNs()),
                SyscallTable.name(event.callNumber()),
                event.isClock(),
                Kernel.isError(event.result()));
    }

    private void playCall() {
        EventCursor event = group.reader().cursor();
        EventHeader header = callHeader(event, group.currentProcess(), 1, group.turn());
        int number = event.callNumber();
        long result = event.result();
        List<EventCursor.Effect> effects = event.effects();
        int stream = event.stream();
        group.play(1);
        long[] arguments = IntStream.range(0, RecordedCall.ARGUMENTS)
                .mapToLong(group.currentThread().registers()::callArgument)
                .toArray();
        ReplayProcess process = group.currentProcess();
        SyscallTable.lookup(number)
                .map(row -> new RecordedCall(
                        row.resolve(arguments),
                        arguments,
                        result,
                        new ReplayedMemory(process.memory(), arguments, effects)))
                .map(call -> context.decode(process.serial(), header, call, stream, null))
                .orElseGet(() -> context.unknownCall(header, result))
                .ifPresent(decoded::add);
    }

    private void playRareEvent() {
        EventCursor cursor = group.reader().cursor();
        if (RareEvent.isShown(cursor.tag())) {
            Event event = context.recording.event(cursor);
            if (event instanceof Event.Fork fork) {
                context.descriptors.inherit(group.currentProcess().serial(), fork.child());
                startNs = Math.max(startNs, group.timeNs());
            }
            Optional<ReplayProcess> subject = event instanceof Event.ProcessEnd end
                    ? group.process(end.process())
                    : Optional.of(group.currentProcess());
            RareEvent shown = RareEvent.of(event);
            subject.map(process -> new EventHeader(
                            process.pid(),
                            threadOf(event, process),
                            process.events() + (cursor.isNumbered() ? 1 : 0),
                            sinceStart(group.timeNs()),
                            shown.name(),
                            event instanceof Event.Instruction,
                            false))
                    .flatMap(header -> context.plain(header, shown.kind(), shown.text()))
                    .ifPresent(decoded::add);
        }
        group.play(1);
    }

    private int threadOf(Event event, ReplayProcess process) {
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
        return context.sinceStart(Math.max(timeNs, startNs));
    }

    @Override
    public void close() {
        group.close();
    }

    private final class Forks implements ReplayObserver {
        private final Consumer<ExactEvents> children;

        Forks(Consumer<ExactEvents> children) {
            this.children = children;
        }

        @Override
        public boolean followsFork(int pid) {
            return filter.wantsChild(pid);
        }

        @Override
        public void forked(GroupReplay child) {
            if (context.takeBirth(child.stream())) {
                hasForked = true;
                children.accept(new ExactEvents(context, children, startNs, child::copy));
            }
        }
    }
}

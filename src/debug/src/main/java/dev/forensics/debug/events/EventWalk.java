package dev.forensics.debug.events;

import dev.forensics.replay.engine.Divergence;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.replay.stream.StreamReader;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.observed.ObservedEvent;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Merges an incident's events, exact and observed, into one order of time. Each source is moved on only when it is the
 * earliest, so little is in memory, and a process's descriptors have their names when it passes from one to another.
 */
public final class EventWalk implements AutoCloseable {
    /** Each holds a copy of its group's memory. More than these are played at once to their end, into the spool. */
    private static final int MOST_REPLAYS = 8;

    private final WalkContext context;
    private final Queue<Turn> turns =
            new PriorityQueue<>(Comparator.comparingLong(Turn::timeNs).thenComparingInt(Turn::rank));
    private final Set<EventSource> replays = new HashSet<>();
    private @Nullable EventSpool spool;
    private int sources;

    /** At equal times the older source goes first, as a parent before its child. */
    private record Turn(long timeNs, int rank, EventSource source) {}

    /** Something to do at one time. */
    private record Due(long timeNs, Consumer<Consumer<DecodedEvent>> action) implements EventSource {
        @Override
        public boolean advance(Consumer<DecodedEvent> sink) {
            action.accept(sink);
            return false;
        }
    }

    private EventWalk(WalkContext context) {
        this.context = context;
    }

    /**
     * After a divergence, which is returned, the walk goes on at that group's next checkpoint.
     *
     * @param mostBytes of each buffer's content
     */
    public static List<Divergence> walk(
            IncidentStreams recording, EventFilter filter, int mostBytes, Consumer<DecodedEvent> sink) {
        return walk(recording, filter, mostBytes, sink, (event, decoded) -> {});
    }

    /**
     * Gives one process's observed events in a period, the oldest first, each as it was logged and as it is decoded. An
     * exact stretch just before them is replayed, since it has named their descriptors.
     */
    public static List<Divergence> observed(
            IncidentStreams recording,
            int pid,
            EventFilter.Period period,
            int mostBytes,
            BiConsumer<ObservedEvent, DecodedEvent> sink) {
        return walk(recording, new ObservedOnly(recording.manifest(), pid, period), mostBytes, event -> {}, sink);
    }

    private static List<Divergence> walk(
            IncidentStreams recording,
            EventFilter filter,
            int mostBytes,
            Consumer<DecodedEvent> sink,
            BiConsumer<ObservedEvent, DecodedEvent> listener) {
        try (WalkContext context = new WalkContext(recording, filter, mostBytes);
                EventWalk walk = new EventWalk(context)) {
            recording.streams().keySet().forEach(walk::addCheckpoints);
            filter.observedPeriod().ifPresent(period -> {
                walk.add(new ObservedEvents(context, period, listener));
                recording.manifest().processes().forEach(walk::addObservedEnd);
            });
            walk.run(sink);
            return context.divergences;
        }
    }

    private void add(EventSource source) {
        turns.add(new Turn(source.timeNs(), sources++, source));
    }

    private void run(Consumer<DecodedEvent> sink) {
        while (!turns.isEmpty() && !context.filter.isSatisfied()) {
            Turn turn = turns.remove();
            if (turn.source.advance(sink)) {
                turns.add(new Turn(turn.source.timeNs(), turn.rank, turn.source));
            } else {
                replays.remove(turn.source);
                turn.source.close();
            }
        }
    }

    private void addCheckpoints(long stream) {
        StreamReader reader = context.recording.reader(stream);
        for (Optional<ChunkRef> next; (next = reader.nextCheckpoint()).isPresent(); ) {
            ChunkRef chunk = next.get();
            StreamReader after = reader.copy();
            add(new Due(context.sinceStart(context.recording.checkpoint(chunk).timeNs()), sink -> open(chunk, after)));
        }
    }

    private void open(ChunkRef chunk, StreamReader after) {
        Checkpoint checkpoint = context.recording.checkpoint(chunk);
        if (context.recording.isObserved(checkpoint)) {
            context.descriptors.adopt(checkpoint);
        } else if (context.take(checkpoint)) {
            addReplay(ExactEvents.from(context, this::addReplay, chunk, checkpoint, after));
        } else if (!context.isTaken(checkpoint)) {
            checkpoint.processes().forEach(image -> context.descriptors.forget(image.serial()));
        }
    }

    private void addReplay(ExactEvents replay) {
        if (replays.size() < MOST_REPLAYS) {
            replays.add(replay);
            add(replay);
            return;
        }
        if (spool == null) {
            spool = new EventSpool();
        }
        int rank = sources++;
        EventSource spooled = spool.drain(replay);
        turns.add(new Turn(spooled.timeNs(), rank, spooled));
    }

    private void addObservedEnd(Manifest.ProcessInfo process) {
        Manifest.End end = process.end();
        if (end != null && end.isObserved()) {
            RareEvent shown = RareEvent.of(end);
            EventHeader header = new EventHeader(
                    process.pid(),
                    process.pid(),
                    DecodedEvent.NO_NUMBER,
                    context.sinceStart(end.timeNs()),
                    shown.name(),
                    false,
                    false);
            add(new Due(
                    header.timeNs(),
                    sink -> context.plain(header, shown.kind(), shown.text()).ifPresent(sink)));
        }
    }

    @Override
    public void close() {
        replays.forEach(EventSource::close);
        if (spool != null) {
            spool.close();
        }
    }
}

package dev.forensics.trace.observed;

import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.observed.ObservedChunk.Span;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** An incident's observed events in the order of their times. Only the chunks that overlap in time are in memory at once. */
public final class ObservedLog {
    private static final Comparator<ObservedEvent> BY_TIME = Comparator.<ObservedEvent>comparingLong(
                    event -> event.origin().timeNs())
            .thenComparingInt(event -> event.origin().sequence());

    private final IncidentFile file;
    private final long startNs;
    private @Nullable List<Entry> entries;

    private record Entry(ChunkRef chunk, Span span) {}

    public ObservedLog(IncidentFile file) {
        this.file = file;
        this.startNs = Manifest.decode(file.manifest()).startNs();
    }

    /** Both bounds are included. What was logged before the window began is left out. */
    public Iterable<ObservedEvent> forwards(long fromNs, long toNs) {
        return () -> new Merge(Math.max(fromNs, startNs), toNs, true);
    }

    /** The latest first. */
    public Iterable<ObservedEvent> backwards(long fromNs, long toNs) {
        return () -> new Merge(Math.max(fromNs, startNs), toNs, false);
    }

    /** The one that ended a process. It is among the last things stored, so this reads little. */
    public Optional<ObservedEvent.Signal> fatalSignal(long stream, long process) {
        List<ChunkRef> chunks = file.chunks();
        for (int index = chunks.size() - 1; index >= 0; index--) {
            ChunkRef chunk = chunks.get(index);
            if (chunk.kind() == ChunkKind.OBSERVED && chunk.stream() == stream) {
                for (ObservedEvent event :
                        ObservedChunk.decode(stream, file.read(chunk), Long.MIN_VALUE, Long.MAX_VALUE)) {
                    if (event instanceof ObservedEvent.Signal signal
                            && signal.fatal()
                            && signal.origin().process() == process) {
                        return Optional.of(signal);
                    }
                }
            }
        }
        return Optional.empty();
    }

    /** Throws if the runs of a chunk are malformed. The records in them are the process's, and may be anything. */
    public void check() {
        entries();
    }

    private synchronized List<Entry> entries() {
        if (entries == null) {
            entries = file.chunks().parallelStream()
                    .filter(chunk -> chunk.kind() == ChunkKind.OBSERVED)
                    .map(chunk -> new Entry(chunk, ObservedChunk.span(file.read(chunk))))
                    .toList();
        }
        return entries;
    }

    private final class Merge implements Iterator<ObservedEvent> {
        private final long fromNs;
        private final long toNs;
        private final boolean isForwards;
        private final Queue<Entry> unread;
        private final Queue<ObservedEvent> pending;

        Merge(long fromNs, long toNs, boolean isForwards) {
            this.fromNs = fromNs;
            this.toNs = toNs;
            this.isForwards = isForwards;
            this.pending = new PriorityQueue<>(isForwards ? BY_TIME : BY_TIME.reversed());
            this.unread = new ArrayDeque<>(entries().stream()
                    .filter(entry -> entry.span.firstNs() <= toNs && entry.span.lastNs() >= fromNs)
                    .sorted(
                            isForwards
                                    ? Comparator.comparingLong(entry -> entry.span.firstNs())
                                    : Comparator.comparingLong(entry -> ~entry.span.lastNs()))
                    .toList());
        }

        @Override
        public boolean hasNext() {
            while (!unread.isEmpty() && (pending.isEmpty() || mayComeFirst(unread.element().span, pending.element()))) {
                ChunkRef chunk = unread.remove().chunk;
                pending.addAll(ObservedChunk.decode(chunk.stream(), file.read(chunk), fromNs, toNs));
            }
            return !pending.isEmpty();
        }

        private boolean mayComeFirst(Span span, ObservedEvent next) {
            long nextNs = next.origin().timeNs();
            return isForwards ? span.firstNs() <= nextNs : span.lastNs() >= nextNs;
        }

        @Override
        public ObservedEvent next() {
            if (!hasNext()) {
                throw new NoSuchElementException();
            }
            return pending.remove();
        }
    }
}

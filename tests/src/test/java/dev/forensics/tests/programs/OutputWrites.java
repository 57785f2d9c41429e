package dev.forensics.tests.programs;

import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.replay.stream.StreamReader;
import dev.forensics.replay.stream.TurnTracker;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventCursor;
import dev.forensics.trace.event.EventTag;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the writes to stdout in an incident's events, without a replay. */
final class OutputWrites {
    private static final OutputWrite.Start UNKNOWN = new OutputWrite.Start(Map.of(), 0);

    private final IncidentStreams streams;
    private final List<OutputWrite> writes = new ArrayList<>();

    /** By stream: how far those had got from which it was forked. */
    private final Map<Long, Map<Long, Long>> forks = new HashMap<>();

    private OutputWrites(IncidentStreams streams) {
        this.streams = streams;
    }

    /** In the order in which they began. */
    static List<OutputWrite> in(Path incident) {
        try (IncidentFile file = IncidentFile.open(incident)) {
            OutputWrites found = new OutputWrites(IncidentStreams.of(file));
            found.streams.streams().keySet().forEach(stream -> found.new Scan(stream).run());
            found.writes.sort(Comparator.comparingLong(OutputWrite::sequence));
            return found.writes;
        }
    }

    /** Of one stream. */
    private final class Scan {
        private final long stream;
        private final StreamReader reader;
        private final TurnTracker turn = new TurnTracker();

        /** By thread, for a call during which others ran. */
        private final Map<Integer, OutputWrite.Start> openCalls = new HashMap<>();

        /** Those that have no time after them yet, each with its process. */
        private final Map<OutputWrite, Long> untimed = new HashMap<>();

        private long lastOrdinal = -1;
        private long lastTimeNs;

        Scan(long stream) {
            this.stream = stream;
            this.reader = streams.reader(stream);
        }

        void run() {
            readEvents();
            for (Optional<ChunkRef> chunk; (chunk = reader.nextCheckpoint()).isPresent(); ) {
                turn.passCheckpoint();
                streams.checkpoint(chunk.get()).processes().stream()
                        .flatMap(process -> process.threads().stream())
                        .filter(ThreadImage::atCall)
                        .forEach(thread -> openCalls.putIfAbsent(thread.tid(), UNKNOWN));
                readEvents();
            }
            untimed.forEach((write, process) -> add(write, endOf(process)));
        }

        private void readEvents() {
            for (boolean followsTime = false; reader.peek(); reader.advance()) {
                EventCursor event = reader.cursor();
                turn.follow(event);
                if (event.tag() == EventTag.TIME) {
                    untimed.keySet().forEach(write -> add(write, turn.timeNs()));
                    untimed.clear();
                } else {
                    note(event, followsTime);
                    lastOrdinal = reader.ordinal();
                    lastTimeNs = turn.timeNs();
                }
                followsTime = event.tag() == EventTag.TIME;
            }
        }

        private void note(EventCursor event, boolean followsTime) {
            if (event.tag() == EventTag.REACH) {
                openCalls.putIfAbsent(turn.thread(), afterLastEvent());
            } else if (event.isFed()) {
                OutputWrite.Start open = openCalls.remove(turn.thread());
                if (event.stream() == 1) {
                    noteWrite(event, open == null ? afterLastEvent() : open, followsTime);
                }
            } else if (event.tag() == EventTag.FORK
                    && streams.event(event) instanceof Event.Fork fork
                    && fork.stream() != stream) {
                forks.put(fork.stream(), afterLastEvent().passed());
            }
        }

        /** A time just before a call's event was taken after the call. */
        private void noteWrite(EventCursor call, OutputWrite.Start start, boolean followsTime) {
            long length = call.effects().stream()
                    .filter(EventCursor.Effect::sent)
                    .mapToLong(EventCursor.Effect::length)
                    .sum();
            OutputWrite write = new OutputWrite(
                    call.outputSequence(),
                    (int) length,
                    start,
                    new OutputWrite.End(stream, reader.ordinal(), turn.timeNs()));
            if (followsTime) {
                writes.add(write);
            } else {
                untimed.put(write, turn.process());
            }
        }

        private OutputWrite.Start afterLastEvent() {
            Map<Long, Long> passed = new HashMap<>(forks.getOrDefault(stream, Map.of()));
            passed.put(stream, lastOrdinal);
            return new OutputWrite.Start(passed, lastTimeNs);
        }

        private void add(OutputWrite write, long endNs) {
            writes.add(new OutputWrite(
                    write.sequence(),
                    write.length(),
                    write.start(),
                    new OutputWrite.End(stream, write.end().ordinal(), endNs)));
        }

        private long endOf(long serial) {
            return streams.manifest().processes().stream()
                    .filter(process -> process.serial() == serial)
                    .flatMap(process -> Stream.ofNullable(process.end()))
                    .mapToLong(Manifest.End::timeNs)
                    .findFirst()
                    .orElse(Long.MAX_VALUE);
        }
    }
}

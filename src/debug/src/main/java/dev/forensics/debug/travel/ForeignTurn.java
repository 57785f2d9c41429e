package dev.forensics.debug.travel;

import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.stream.StreamReader;
import dev.forensics.replay.stream.TurnTracker;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.event.EventTag;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.util.List;
import java.util.Optional;

/**
 * The turn of another member of the group, in which it changed shared memory. A {@link Timeline} runs one process, so
 * the instruction that wrote is found in a timeline of that member, backwards from the end of the turn.
 */
public final class ForeignTurn {
    private final ProcessInfo process;
    private final List<Long> addresses;
    private final long lastEvent;

    // Readers count records from a checkpoint, so a place in a stream takes all three.
    private final long stream;
    private final Optional<ChunkRef> nextCheckpoint;
    private final long endOrdinal;

    private ForeignTurn(PositionedReplay replay, ReplayProcess writer, ProcessInfo process, List<Long> addresses) {
        this.process = process;
        this.addresses = addresses;
        StreamReader reader = replay.group().reader().copy();
        TurnTracker turn = replay.group().turn().copy();
        long events = writer.events();
        boolean endsWithEvent = true;
        for (; reader.peek(); reader.advance()) {
            turn.follow(reader.cursor());
            if (turn.process() != process.serial()) {
                break;
            } else if (reader.cursor().isNumbered()) {
                events++;
                endsWithEvent = true;
            } else if (reader.cursor().tag() != EventTag.TIME && reader.cursor().tag() != EventTag.PROCESS_END) {
                endsWithEvent = false;
            }
        }
        lastEvent = endsWithEvent ? events : events + 1;
        stream = replay.stretch().stream;
        endOrdinal = reader.ordinal();
        nextCheckpoint = reader.nextCheckpoint();
    }

    /** Empty unless it is the turn of another process, which maps the memory at this address too. */
    static Optional<ForeignTurn> at(PositionedReplay replay, long address) {
        long serial = replay.group().turn().process();
        Mapping own = replay.process().space().at(address).orElse(null);
        ReplayProcess writer = replay.group().process(serial).orElse(null);
        if (own == null || writer == null || serial == replay.history.process.serial() || replay.isAfterLastRecord()) {
            return Optional.empty();
        }
        long offset = own.offset() + address - own.start();
        List<Long> addresses = writer.space().mappings().stream()
                .filter(view -> view.kind() == Mapping.Kind.SHARED
                        && own.kind() == Mapping.Kind.SHARED
                        && view.backing() == own.backing()
                        && view.contains(view.start() + offset - view.offset()))
                .map(view -> view.start() + offset - view.offset())
                .toList();
        return replay.history
                .recording
                .manifest()
                .process(serial)
                .filter(process -> !addresses.isEmpty())
                .map(process -> new ForeignTurn(replay, writer, process, addresses));
    }

    public ProcessInfo process() {
        return process;
    }

    /** Where that process has the memory: once for each of its mappings of it. */
    public List<Long> addresses() {
        return addresses;
    }

    /** For a person who wants to see the write. */
    public String describe() {
        return String.format(
                "process %d wrote this. To see where, debug it with --pid %d --at %d, watch %#x and run backwards",
                process.pid(), process.pid(), lastEvent, addresses.get(0));
    }

    /** Empty if the history begins later, as it does after an exec. */
    Optional<Position> endIn(History history) {
        for (int number = 0; number < history.stretchCount(); number++) {
            Stretch stretch = history.stretch(number);
            long record = endOrdinal - stretch.reader().ordinal();
            if (stretch.stream == stream
                    && !stretch.isObserved()
                    && record >= 0
                    && stretch.reader().nextCheckpoint().equals(nextCheckpoint)) {
                RecordPosition end = new RecordPosition(number, (int) record);
                return Optional.of(end.isBefore(history.end().place) ? end.start() : history.end());
            }
        }
        return Optional.empty();
    }
}

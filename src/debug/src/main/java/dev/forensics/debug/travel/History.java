package dev.forensics.debug.travel;

import dev.forensics.linux.ForensicsException;
import dev.forensics.replay.process.Sandbox;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** The part of one process's life, since its last exec, that lies in the window. */
final class History implements AutoCloseable {
    final IncidentStreams recording;
    final Sandbox sandbox;
    final ProcessInfo process;
    /** For legs that end at a fingerprint: which visit of its address that is. */
    final Map<RecordPosition, Long> visitsToEnd = new HashMap<>();

    private final List<Stretch> stretches;

    /** The threads' names at the start of each stretch, and perhaps after the last. */
    private final List<Map<Integer, String>> names;

    History(IncidentStreams recording, Sandbox sandbox, ProcessInfo process) {
        this.recording = recording;
        this.sandbox = sandbox;
        this.process = process;
        stretches = Stretch.fromCheckpoints(recording, process.serial());
        for (int i = stretches.size() - 1; i > 0; i--) {
            if (stretches.get(i).beginsWithExec()) {
                stretches.subList(0, i).clear();
                break;
            }
        }
        if (stretches.isEmpty()
                || (!stretches.get(0).beginsWithExec()
                        && process.startNs() >= recording.manifest().startNs())) {
            new ForkFinder(recording, sandbox).of(process).ifPresent(birth -> stretches.add(0, birth));
        }
        if (stretches.isEmpty()) {
            throw new ForensicsException(
                    "there is nothing to replay: the incident holds no checkpoint for process " + process.pid() + ".");
        }
        names = stretches.stream().map(Stretch::threadNames).toList();
        // A checkpoint may follow the fatal signal.
        int last = stretches.size() - 1;
        if (last > 0 && index(last).events() == 0 && index(last - 1).isFatal()) {
            stretches.remove(last);
        }
    }

    Stretch stretch(int number) {
        return stretches.get(number);
    }

    /** Only checkpoints note names, so a thread that is younger than its stretch goes by the next one. */
    Optional<String> nameOf(int tid, int stretch) {
        return names.stream()
                .skip(stretch)
                .limit(2)
                .map(known -> known.getOrDefault(tid, ""))
                .filter(name -> !name.isEmpty())
                .findFirst();
    }

    StretchIndex index(int stretch) {
        return stretches.get(stretch).index();
    }

    /** Whether nothing is missing between this stretch and the next. */
    boolean isContinued(int stretch) {
        return stretch + 1 < stretches.size() && stretch(stretch + 1).continues(stretch(stretch));
    }

    Position end() {
        int last = stretches.size() - 1;
        RecordPosition after = new RecordPosition(last, index(last).length());
        return index(last).isFatal() ? after.plus(-1).end() : after.start();
    }

    long firstEvent() {
        return stretch(0).image.events() + 1;
    }

    long lastEvent() {
        int last = stretches.size() - 1;
        return stretch(last).image.events() + index(last).events();
    }

    Position ofEvent(long number) {
        if (number < firstEvent() || number > lastEvent()) {
            throw new ForensicsException("there is no event " + number + ": process " + process.pid() + " has "
                    + firstEvent() + " to " + lastEvent() + " in the window.");
        }
        int stretch = lastStretch(candidate -> candidate.image.events() < number);
        int record = index(stretch)
                .recordOfEvent(number - 1 - stretch(stretch).image.events())
                .orElseThrow(() ->
                        new ForensicsException("event " + number + " lies in a gap of the recording; choose another."));
        return new RecordPosition(stretch, record).end();
    }

    /** A time outside the history stands for its nearer end. */
    Position ofTime(long timeNs) {
        int stretch = lastStretch(candidate -> candidate.timeNs <= timeNs);
        if (timeNs <= stretch(stretch).timeNs) {
            return new RecordPosition(stretch, 0).start();
        }
        int record = Math.min(
                index(stretch).length(), stretch(stretch).recordAt(timeNs).orElse(Integer.MAX_VALUE));
        RecordPosition place = new RecordPosition(stretch, record);
        return place.isBefore(end().place) ? place.start() : end();
    }

    private int lastStretch(Predicate<Stretch> test) {
        int stretch = stretches.size() - 1;
        while (stretch > 0 && !test.test(stretch(stretch))) {
            stretch--;
        }
        return stretch;
    }

    Optional<RecordPosition> nextLeg(int tid, RecordPosition from) {
        for (int stretch = from.stretch(); stretch < stretches.size(); stretch++) {
            int leg = index(stretch).nextLeg(tid, stretch == from.stretch() ? from.record() : 0);
            if (leg >= 0) {
                return Optional.of(new RecordPosition(stretch, leg));
            }
        }
        return Optional.empty();
    }

    Optional<RecordPosition> previousLeg(int tid, RecordPosition before) {
        for (int stretch = before.stretch(); stretch >= 0; stretch--) {
            int leg = index(stretch)
                    .previousLeg(
                            tid,
                            stretch == before.stretch()
                                    ? before.record()
                                    : index(stretch).length());
            if (leg >= 0) {
                return Optional.of(new RecordPosition(stretch, leg));
            }
        }
        return Optional.empty();
    }

    @Override
    public void close() {
        stretches.forEach(Stretch::close);
    }
}

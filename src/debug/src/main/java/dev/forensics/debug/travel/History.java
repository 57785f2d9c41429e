package dev.forensics.debug.travel;

import dev.forensics.linux.ForensicsException;
import dev.forensics.replay.process.Sandbox;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.observed.ObservedLog;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The part of one process's life, since its last exec, that lies in the window. */
final class History implements AutoCloseable {
    final IncidentStreams recording;
    final Sandbox sandbox;
    final ProcessInfo process;
    /** For legs that end at a fingerprint: which visit of its address that is. */
    final Map<RecordPosition, Long> visitsToEnd = new HashMap<>();

    private final List<Stretch> stretches;
    /** The times in which the process was only observed. */
    private final List<Manifest.Stretch> observed;
    /** The stretches that have such a time between them and the one before. No code is run across that. */
    private final BitSet afterObserving = new BitSet();

    /** The threads' names at the start of each stretch, and perhaps after the last. */
    private final List<Map<Integer, String>> names;

    private TravelStop.@Nullable Signal fatalSignal;

    History(IncidentStreams recording, Sandbox sandbox, ProcessInfo process) {
        this.recording = recording;
        this.sandbox = sandbox;
        this.process = process;
        observed = recording.manifest().stretches().stream()
                .filter(time -> !time.isExact() && time.pids().contains(process.pid()))
                .toList();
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
                    observed.isEmpty()
                            ? "there is nothing to replay: the incident holds no checkpoint for process "
                                    + process.pid() + "."
                            : "process " + process.pid()
                                    + " was only observed and has no checkpoint, so its memory is unknown; 'forensics events --pid "
                                    + process.pid() + "' lists its calls");
        }
        names = stretches.stream().map(Stretch::threadNames).toList();
        // The final checkpoint may follow the fatal signal, and so may periodic ones before it.
        int last = stretches.size() - 1;
        while (last > 0 && index(last).events() == 0) {
            last--;
        }
        if (index(last).isFatal()) {
            stretches.subList(last + 1, stretches.size()).clear();
        }
        for (int i = 1; i < stretches.size(); i++) {
            afterObserving.set(i, isObservedBetween(stretch(i - 1), stretch(i)));
        }
    }

    private boolean isObservedBetween(Stretch earlier, Stretch later) {
        return earlier.isObserved()
                || later.isObserved()
                || (!later.continues(earlier)
                        && observed.stream()
                                .anyMatch(time -> time.endNs() > earlier.timeNs && time.startNs() < later.timeNs));
    }

    /** The earliest place to which code leads back from a stretch: the start of the history, or the end of observing. */
    RecordPosition floor(int stretch) {
        return new RecordPosition(Math.max(0, afterObserving.previousSetBit(stretch)), 0);
    }

    /** Where observing next begins, if the history goes on after that. */
    Optional<RecordPosition> ceiling(int stretch) {
        int next = afterObserving.nextSetBit(stretch + 1);
        return next < 0 ? Optional.empty() : Optional.of(endOf(next - 1));
    }

    RecordPosition endOf(int stretch) {
        return new RecordPosition(stretch, index(stretch).length());
    }

    Optional<Manifest.Stretch> observedAt(long timeNs) {
        return observed.stream()
                .filter(time -> time.startNs() <= timeNs && timeNs < time.endNs())
                .findFirst();
    }

    /** Whether the process went on, observed, after the last moment that can be shown. */
    boolean isEndUnseen() {
        int last = stretches.size() - 1;
        Manifest.End end = process.end();
        if (end != null) {
            return end.isObserved() && !showsEnd(last, end);
        }
        return stretch(last).isObserved() || observed.stream().anyMatch(time -> time.startNs() >= stretch(last).timeNs);
    }

    /** The last checkpoint may be for the end of another member of the group. */
    private boolean showsEnd(int stretch, Manifest.End end) {
        return stretch == stretches.size() - 1
                && stretch(stretch)
                        .checkpoint()
                        .filter(info -> info.reason().equals("final"))
                        .isPresent()
                && stretch(stretch).image.threads().stream()
                        .anyMatch(thread ->
                                thread.tid() == end.tid() && thread.registers().pc() == end.pc());
    }

    /** The process's end, if a stretch is the checkpoint of its crash while it was observed. */
    Optional<Manifest.End> fatalEnd(int stretch) {
        return Optional.ofNullable(process.end())
                .filter(end -> end.isObserved() && end.kind().equals(Manifest.End.SIGNAL) && showsEnd(stretch, end));
    }

    /** Of the {@link #fatalEnd}. Its code and address are zero if its event was lost. */
    TravelStop.Signal fatalSignal(Manifest.End end) {
        if (fatalSignal == null) {
            fatalSignal = new ObservedLog(recording.file())
                    .fatalSignal(stretch(stretches.size() - 1).stream, process.serial())
                    .map(signal -> new TravelStop.Signal(end.code(), signal.code(), signal.address(), true))
                    .orElse(new TravelStop.Signal(end.code(), 0, 0, true));
        }
        return fatalSignal;
    }

    List<Manifest.CheckpointInfo> checkpoints() {
        return stretches.stream()
                .flatMap(stretch -> stretch.checkpoint().stream())
                .toList();
    }

    Position ofCheckpoint(Manifest.CheckpointInfo wanted) {
        for (int i = 0; i < stretches.size(); i++) {
            if (stretch(i).checkpoint().equals(Optional.of(wanted))) {
                return new RecordPosition(i, 0).start();
            }
        }
        throw new ForensicsException("that checkpoint is not in the life of process " + process.pid()
                + " since its last exec; 'forensics info' shows the processes of each");
    }

    boolean canRunCode() {
        return !stretches.stream().allMatch(Stretch::isObserved);
    }

    int stretchCount() {
        return stretches.size();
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
        RecordPosition after = endOf(last);
        return index(last).isFatal() ? after.plus(-1).end() : after.start();
    }

    long firstEvent() {
        return stretches.stream()
                        .filter(stretch -> !stretch.isObserved())
                        .findFirst()
                        .orElse(stretch(0))
                        .image
                        .events()
                + 1;
    }

    long lastEvent() {
        int last = lastStretch(candidate -> !candidate.isObserved());
        return stretch(last).image.events() + index(last).events();
    }

    Position ofEvent(long number) {
        if (!canRunCode()) {
            throw new ForensicsException("there is no event " + number + ": process " + process.pid()
                    + " was only observed, and such events have no numbers. Give a time, checkpoint:N or crash.");
        }
        if (number < firstEvent() || number > lastEvent()) {
            throw new ForensicsException("there is no event " + number + ": process " + process.pid() + " has "
                    + firstEvent() + " to " + lastEvent() + " in the window.");
        }
        int stretch = lastStretch(candidate -> !candidate.isObserved() && candidate.image.events() < number);
        int record = index(stretch)
                .recordOfEvent(number - 1 - stretch(stretch).image.events())
                .orElseThrow(() ->
                        new ForensicsException("event " + number + " lies in a gap of the recording; choose another."));
        return new RecordPosition(stretch, record).end();
    }

    /** A time outside the history stands for its nearer end, and one that was observed for the nearest that can be shown. */
    Position ofTime(long timeNs) {
        int stretch = lastStretch(candidate -> candidate.timeNs <= timeNs);
        Optional<Manifest.Stretch> around = observedAt(timeNs);
        if (around.isPresent() && afterObserving.get(stretch + 1)) {
            long knownUntilNs = Math.max(stretch(stretch).timeNs, around.get().startNs());
            if (stretch(stretch + 1).timeNs - timeNs < timeNs - knownUntilNs) {
                return new RecordPosition(stretch + 1, 0).start();
            }
        }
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
        int last = ceiling(from.stretch()).map(RecordPosition::stretch).orElse(stretches.size() - 1);
        for (int stretch = from.stretch(); stretch <= last; stretch++) {
            int leg = index(stretch).nextLeg(tid, stretch == from.stretch() ? from.record() : 0);
            if (leg >= 0) {
                return Optional.of(new RecordPosition(stretch, leg));
            }
        }
        return Optional.empty();
    }

    Optional<RecordPosition> previousLeg(int tid, RecordPosition before) {
        int first = floor(before.stretch()).stretch();
        for (int stretch = before.stretch(); stretch >= first; stretch--) {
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

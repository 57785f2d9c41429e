package dev.forensics.report.scene;

import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.replay.stream.StreamReader;
import dev.forensics.replay.stream.TurnTracker;
import dev.forensics.trace.checkpoint.ProcessImage;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventCursor;
import dev.forensics.trace.event.EventTag;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.syscall.SyscallNumbers;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** What one process's events show without a replay: when each thread was active, its signals, and its last calls. */
public final class EventOverview {
    public static final int BUCKETS = 4000;
    private static final int RECENT_CALLS = 10_000;
    private static final int RECENT_OUTPUTS = 10;
    private static final int MOST_SIGNALS = 2000;
    public static final Set<Integer> INPUT_CALLS = Set.of(
            SyscallNumbers.READ,
            SyscallNumbers.READV,
            SyscallNumbers.RECVFROM,
            SyscallNumbers.RECVMSG,
            SyscallNumbers.RECVMMSG);

    /**
     * A signal, and what came before it.
     *
     * @param lastInput the event in which the thread last read something, or zero
     * @param lastOutputs the events of the process's last writes to stdout and stderr
     */
    public record Delivery(
            int tid, long event, long timeNs, Event.Signal signal, long lastInput, List<Long> lastOutputs) {}

    /** One thread. */
    public static final class Lane {
        private final int[] counts = new int[BUCKETS];
        private String name = "";
        private long lastInput;

        /** How many events it had in each equal part of the window. */
        public int[] counts() {
            return counts.clone();
        }

        public String name() {
            return name;
        }
    }

    private final IncidentStreams recording;
    private final long serial;
    private final Map<Integer, Lane> lanes = new TreeMap<>();
    private final Deque<Delivery> signals = new ArrayDeque<>();
    private final Deque<Long> outputs = new ArrayDeque<>();
    private final long[] recentCalls = new long[RECENT_CALLS];
    private long calls;
    private long events;

    public EventOverview(IncidentStreams recording, long serial) {
        this.recording = recording;
        this.serial = serial;
        List<Long> streams = recording.streamsOf(serial);
        for (long stream : streams.isEmpty() ? recording.streams().keySet() : streams) {
            StreamReader reader = recording.reader(stream);
            scan(reader);
            for (Optional<ChunkRef> chunk; (chunk = reader.nextCheckpoint()).isPresent(); ) {
                recording.checkpoint(chunk.get()).processes().stream()
                        .filter(image -> image.serial() == serial)
                        .forEach(this::adopt);
                scan(reader);
            }
        }
    }

    private void adopt(ProcessImage image) {
        events = image.events();
        image.threads().forEach(thread -> lane(thread.tid()).name = thread.name());
    }

    private Lane lane(int tid) {
        return lanes.computeIfAbsent(tid, unused -> new Lane());
    }

    private void scan(StreamReader reader) {
        TurnTracker turn = new TurnTracker();
        Lane lane = null;
        for (; reader.peek(); reader.advance()) {
            EventCursor event = reader.cursor();
            if (turn.follow(event)) {
                lane = turn.process() == serial ? lane(turn.thread()) : null;
            } else if (lane != null && event.isNumbered()) {
                count(
                        event,
                        turn.thread(),
                        lane,
                        Math.max(0, turn.timeNs() - recording.manifest().startNs()));
            }
        }
    }

    private void count(EventCursor event, int tid, Lane lane, long timeNs) {
        events++;
        lane.counts[(int) Math.min(BUCKETS - 1, (double) timeNs / (recording.durationNs() + 1) * BUCKETS)]++;
        if (event.tag() == EventTag.CALL) {
            recentCalls[(int) (calls++ % RECENT_CALLS)] = events;
            if (event.result() > 0 && INPUT_CALLS.contains(event.callNumber())) {
                lane.lastInput = events;
            }
            if (event.stream() != 0) {
                keepLast(outputs, events, RECENT_OUTPUTS);
            }
        } else if (event.tag() == EventTag.SIGNAL && recording.event(event) instanceof Event.Signal signal) {
            keepLast(
                    signals,
                    new Delivery(tid, events, timeNs, signal, lane.lastInput, List.copyOf(outputs)),
                    MOST_SIGNALS);
        }
    }

    private static <T> void keepLast(Deque<T> last, T item, int most) {
        last.addLast(item);
        if (last.size() > most) {
            last.removeFirst();
        }
    }

    public Map<Integer, Lane> lanes() {
        return lanes;
    }

    /** Names are only recorded at checkpoints, so this is the last that one saw. */
    public String nameOf(ThreadImage thread) {
        return lane(thread.tid()).name.isEmpty() ? thread.name() : lane(thread.tid()).name;
    }

    /** One that the window's first checkpoint ended is left out, since it has cost the window nothing. */
    public List<Manifest.Gap> gaps(int pid) {
        return recording.manifest().gaps().stream()
                .filter(gap -> gap.pids().contains(pid))
                .filter(gap -> gap.endNs() == 0
                        || gap.startNs() >= recording.manifest().startNs())
                .toList();
    }

    /** The last few thousand, in order. */
    public List<Delivery> signals() {
        return List.copyOf(signals);
    }

    /** The events of the last writes to stdout and stderr. */
    public Set<Long> outputs() {
        return Set.copyOf(outputs);
    }

    /** Where the stretch begins that a report decodes in full. */
    public long recentFromEvent() {
        return recentCalls[calls < RECENT_CALLS ? 0 : (int) (calls % RECENT_CALLS)];
    }
}

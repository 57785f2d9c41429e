package dev.forensics.report.scene;

import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.linux.abi.Signals;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.trace.checkpoint.ProcessImage;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventCursor;
import dev.forensics.trace.event.EventTag;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.observed.ObservedEvent;
import dev.forensics.trace.syscall.SyscallNumbers;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What one process's events show without a replay: when each thread was active, its signals, and its last calls. */
public final class EventOverview {
    public static final int BUCKETS = 4000;
    public static final int LAST_CALLS_OF_THREAD = 5;
    private static final int RECENT_CALLS = 10_000;
    private static final int RECENT_OUTPUTS = 10;
    private static final int RECENT_INPUTS = 16;
    private static final int MOST_SIGNALS = 2000;
    public static final Set<Integer> INPUT_CALLS = Set.of(
            SyscallNumbers.READ,
            SyscallNumbers.READV,
            SyscallNumbers.RECVFROM,
            SyscallNumbers.RECVMSG,
            SyscallNumbers.RECVMMSG);
    private static final Set<Integer> SENDING_CALLS = Set.of(
            SyscallNumbers.WRITE,
            SyscallNumbers.WRITEV,
            SyscallNumbers.SENDTO,
            SyscallNumbers.SENDMSG,
            SyscallNumbers.SENDMMSG,
            SyscallNumbers.SENDFILE);
    private static final Set<Integer> FAULTS =
            Set.of(Signals.SIGSEGV, Signals.SIGBUS, Signals.SIGFPE, Signals.SIGILL, Signals.SIGTRAP);

    /** Something that a thread read. {@code sends} counts what it had sent before, apart from stdout and stderr. */
    public record Input(EventKey key, long sends) {}

    /**
     * A signal, and what came before it.
     *
     * @param event without a number if it was observed
     * @param lastInputs the thread's, in order
     * @param lastOutputs the process's last writes to stdout and stderr
     * @param lastCalls each thread's, if it is an observed signal that can begin a crash
     */
    public record Delivery(
            int tid,
            long event,
            long timeNs,
            Event.Signal signal,
            List<Input> lastInputs,
            List<EventKey> lastOutputs,
            List<EventKey> lastCalls) {
        public boolean isObserved() {
            return event == DecodedEvent.NO_NUMBER;
        }

        public boolean mayBeginCrash() {
            return beginsCrash(signal);
        }
    }

    /** One thread. */
    public static final class Lane {
        private final int[] counts = new int[BUCKETS];
        private final Deque<Input> inputs = new ArrayDeque<>();
        private final Deque<EventKey> observedCalls = new ArrayDeque<>();
        private String name = "";
        private long sends;
        private @Nullable Delivery openFault;

        /** How many events it had in each equal part of the window. */
        public int[] counts() {
            return counts.clone();
        }

        public String name() {
            return name;
        }
    }

    private final IncidentStreams recording;
    private final Map<Integer, Lane> lanes = new TreeMap<>();
    private final Deque<Delivery> signals = new ArrayDeque<>();
    private final Deque<EventKey> outputs = new ArrayDeque<>();
    private final long[] recentEvents = new long[RECENT_CALLS];
    private final long[] recentTimesNs = new long[RECENT_CALLS];
    private long calls;
    private long events;
    private final long untilEvent;
    private final long limitNs;
    private final long mostCalls;
    private final long serial;
    private long lastTimeNs;

    public EventOverview(IncidentStreams recording, long serial) {
        this(recording, serial, Long.MAX_VALUE);
    }

    /** As it was just before an exact event. */
    public EventOverview(IncidentStreams recording, long serial, long untilEvent) {
        this(recording, serial, untilEvent, Long.MAX_VALUE);
    }

    /** The same for a moment that may have been observed, as a time from the start of the window. */
    public EventOverview(IncidentStreams recording, long serial, long untilEvent, long untilNs) {
        this(recording, serial, untilEvent, untilNs, Long.MAX_VALUE);
    }

    private EventOverview(IncidentStreams recording, long serial, long untilEvent, long untilNs, long mostCalls) {
        this.serial = serial;
        this.mostCalls = mostCalls;
        this.limitNs = untilNs;
        this.recording = recording;
        this.untilEvent = untilEvent;
        ProcessEvents.visit(recording, serial, new Tally());
    }

    /** As it was just before its recent calls, if there are older ones. */
    public Optional<EventOverview> earlier() {
        return calls <= RECENT_CALLS
                ? Optional.empty()
                : Optional.of(new EventOverview(recording, serial, untilEvent, limitNs, calls - RECENT_CALLS));
    }

    private static boolean beginsCrash(Event.Signal signal) {
        return signal.fatal() || signal.number() == Signals.SIGABRT || FAULTS.contains(signal.number());
    }

    private final class Tally implements ProcessEvents.Visitor {
        @Override
        public boolean isSatisfied() {
            return events + 1 >= untilEvent || lastTimeNs >= limitNs || calls >= mostCalls;
        }

        @Override
        public void checkpoint(ProcessImage image) {
            events = image.events();
            image.threads().forEach(thread -> lane(thread.tid()).name = thread.name());
        }

        @Override
        public void exact(EventCursor event, long number, int tid, long timeNs) {
            events = number;
            Lane lane = count(tid, timeNs);
            if (event.tag() == EventTag.CALL) {
                noteRecent(number, timeNs);
                lane.observedCalls.clear();
                noteCall(lane, EventKey.of(number, tid, timeNs), event.callNumber(), event.result(), event.stream());
            } else if (event.tag() == EventTag.SIGNAL && recording.event(event) instanceof Event.Signal signal) {
                noteSignal(tid, number, timeNs, signal);
            }
        }

        @Override
        public void observed(ObservedEvent event, long timeNs) {
            int tid = event.origin().tid();
            Lane lane = count(tid, timeNs);
            if (event instanceof ObservedEvent.Call call) {
                EventKey key = EventKey.of(DecodedEvent.NO_NUMBER, tid, timeNs);
                noteRecent(events + 1, timeNs);
                keepLast(lane.observedCalls, key, LAST_CALLS_OF_THREAD);
                long descriptor =
                        call.arguments().isEmpty() ? 0 : call.arguments().get(0);
                boolean isOutput = (descriptor == 1 || descriptor == 2) && SENDING_CALLS.contains(call.number());
                noteCall(lane, key, call.number(), call.result(), isOutput ? (int) descriptor : 0);
            } else if (event instanceof ObservedEvent.Signal signal) {
                // The kernel's own codes are positive.
                boolean isFault = FAULTS.contains(signal.number()) && signal.code() > 0;
                Event.SignalOrigin origin = isFault ? Event.SignalOrigin.FAULT : Event.SignalOrigin.HERE;
                noteSignal(
                        tid,
                        DecodedEvent.NO_NUMBER,
                        timeNs,
                        new Event.Signal(
                                origin,
                                signal.fatal(),
                                signal.number(),
                                signal.code(),
                                signal.address(),
                                signal.registers()));
            }
        }

        private Lane count(int tid, long timeNs) {
            lastTimeNs = timeNs;
            Lane lane = lane(tid);
            lane.counts[(int) Math.min(BUCKETS - 1, (double) timeNs / (recording.durationNs() + 1) * BUCKETS)]++;
            return lane;
        }

        private void noteRecent(long event, long timeNs) {
            int slot = (int) (calls++ % RECENT_CALLS);
            recentEvents[slot] = event;
            recentTimesNs[slot] = timeNs;
        }

        private void noteCall(Lane lane, EventKey key, int call, long result, int stream) {
            if (call == SyscallNumbers.RT_SIGRETURN) {
                lane.openFault = null;
            } else if (stream != 0) {
                keepLast(outputs, key, RECENT_OUTPUTS);
            } else if (result > 0 && INPUT_CALLS.contains(call)) {
                keepLast(lane.inputs, new Input(key, lane.sends), RECENT_INPUTS);
            } else if (result > 0 && SENDING_CALLS.contains(call)) {
                lane.sends++;
            }
        }

        private void noteSignal(int tid, long event, long timeNs, Event.Signal signal) {
            List<EventKey> lastCalls =
                    event == DecodedEvent.NO_NUMBER && beginsCrash(signal) ? lastObservedCalls() : List.of();
            Delivery delivery = new Delivery(tid, event, timeNs, signal, inputsOf(tid), outputs(), lastCalls);
            keepLast(signals, delivery, MOST_SIGNALS);
            if (signal.origin() == Event.SignalOrigin.FAULT && !signal.fatal()) {
                lane(tid).openFault = delivery;
            }
        }
    }

    private Lane lane(int tid) {
        return lanes.computeIfAbsent(tid, unused -> new Lane());
    }

    private static <T> void keepLast(Deque<T> last, T item, int most) {
        last.addLast(item);
        if (last.size() > most) {
            last.removeFirst();
        }
    }

    /** The first event that it has not seen. */
    public long untilEvent() {
        return calls >= mostCalls ? events + 1 : untilEvent;
    }

    /** The same as a time from the start of the window. */
    public long untilNs() {
        return untilEvent() == Long.MAX_VALUE ? limitNs : lastTimeNs;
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

    public List<Manifest.Stretch> stretches(int pid) {
        return recording.manifest().stretches().stream()
                .filter(stretch -> stretch.pids().contains(pid))
                .toList();
    }

    /** The last few thousand, in order. */
    public List<Delivery> signals() {
        return List.copyOf(signals);
    }

    /** The thread's last fault, if no handler has returned since. */
    public Optional<Delivery> openFaultOf(int tid) {
        return Optional.ofNullable(lanes.get(tid)).map(lane -> lane.openFault);
    }

    /** The last writes to stdout and stderr. */
    public List<EventKey> outputs() {
        return List.copyOf(outputs);
    }

    /** The last few, in order. */
    public List<Input> inputsOf(int tid) {
        return lanes.containsKey(tid) ? List.copyOf(lane(tid).inputs) : List.of();
    }

    /** The last few of each thread that has made no exact call since. */
    public List<EventKey> lastObservedCalls() {
        return lanes.values().stream()
                .flatMap(lane -> lane.observedCalls.stream())
                .toList();
    }

    private int oldestRecent() {
        return calls < RECENT_CALLS ? 0 : (int) (calls % RECENT_CALLS);
    }

    /** Where the stretch begins that a report decodes in full. */
    public long recentFromEvent() {
        return recentEvents[oldestRecent()];
    }

    /** The same, from the start of the window. */
    public long recentFromNs() {
        return recentTimesNs[oldestRecent()];
    }
}

package dev.forensics.debug.travel;

import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.replay.stream.StreamReader;
import dev.forensics.replay.stream.TurnTracker;
import dev.forensics.trace.checkpoint.ProcessImage;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventCursor;
import dev.forensics.trace.event.EventTag;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;

/** What one process's records in a stretch are, learnt without running any. It takes a few bits for each. */
final class StretchIndex {
    /** Stands for the threads of all other processes. */
    static final int OTHER = TurnTracker.NOBODY;

    private final BitSet legs = new BitSet();
    private final BitSet numbered = new BitSet();
    /** The first record of each turn, and whose it is. */
    private final int[] turnStarts;

    private final int[] turnThreads;
    private final Map<Long, Integer> forks = new HashMap<>();
    private final Set<Integer> threadsAtCall = new HashSet<>();

    private int length;
    private boolean hasEnded;
    private boolean isFatal;

    StretchIndex(IncidentStreams recording, StreamReader reader, ProcessImage image) {
        image.threads().forEach(this::note);
        TurnTracker turn = new TurnTracker();
        IntStream.Builder starts = IntStream.builder().add(-1);
        IntStream.Builder threads = IntStream.builder().add(OTHER);
        for (; !hasEnded && reader.peek(); reader.advance(), length++) {
            EventCursor cursor = reader.cursor();
            if (turn.follow(cursor)) {
                starts.add(length);
                threads.add(turn.threadOf(image.serial()));
            } else if (cursor.tag() == EventTag.PROCESS_END) {
                hasEnded = recording.event(cursor) instanceof Event.ProcessEnd end && end.process() == image.serial();
            } else if (turn.threadOf(image.serial()) != OTHER) {
                noteOwn(recording, cursor, turn.thread());
            }
        }
        turnStarts = starts.build().toArray();
        turnThreads = threads.build().toArray();
        if (hasEnded) {
            length = Math.max(legs.length(), numbered.length());
        }
    }

    private void noteOwn(IncidentStreams recording, EventCursor cursor, int thread) {
        numbered.set(length, cursor.isNumbered());
        switch (cursor.tag()) {
            case EventTag.REACH -> legs.set(length, threadsAtCall.add(thread));
            case EventTag.INSTRUCTION, EventTag.PREEMPT, EventTag.TOUCH, EventTag.STEP -> legs.set(length);
            case EventTag.SIGNAL, EventTag.REGISTERS, EventTag.THREAD_START, EventTag.FORK ->
                note(recording.event(cursor));
            default -> legs.set(length, cursor.isFed() && !threadsAtCall.remove(thread));
        }
    }

    private void note(Event event) {
        if (event instanceof Event.Signal signal) {
            legs.set(length, signal.origin() != Event.SignalOrigin.HERE);
            isFatal = signal.fatal();
            hasEnded = isFatal;
        } else if (event instanceof Event.NewRegisters change) {
            note(change.thread());
        } else if (event instanceof Event.ThreadStart start) {
            note(start.thread());
        } else if (event instanceof Event.Fork fork) {
            forks.put(fork.child(), length);
        }
    }

    private void note(ThreadImage image) {
        if (image.atCall()) {
            threadsAtCall.add(image.tid());
        } else {
            threadsAtCall.remove(image.tid());
        }
    }

    /** If the process ends here, only up to the last thing that it did. */
    int length() {
        return length;
    }

    /** Whether the last record is the signal that killed the process. */
    boolean isFatal() {
        return isFatal;
    }

    boolean isLeg(int record) {
        return legs.get(record);
    }

    int threadAt(int record) {
        return turnThreads[turnOf(record)];
    }

    private int turnOf(int record) {
        int found = Arrays.binarySearch(turnStarts, record);
        return found >= 0 ? found : -found - 2;
    }

    int events() {
        return numbered.cardinality();
    }

    OptionalInt recordOfEvent(long earlierEvents) {
        return numbered.stream().skip(earlierEvents).findFirst();
    }

    OptionalInt recordOfFork(long child) {
        Integer record = forks.get(child);
        return record == null ? OptionalInt.empty() : OptionalInt.of(record);
    }

    /** The thread's first leg from a record on, or -1. */
    int nextLeg(int tid, int from) {
        int leg = legs.nextSetBit(from);
        while (leg >= 0 && threadAt(leg) != tid) {
            int next = turnOf(leg) + 1;
            leg = next == turnStarts.length ? -1 : legs.nextSetBit(turnStarts[next]);
        }
        return leg;
    }

    /** The thread's last leg before a record, or -1. */
    int previousLeg(int tid, int before) {
        int leg = legs.previousSetBit(before - 1);
        while (leg >= 0 && threadAt(leg) != tid) {
            leg = legs.previousSetBit(Math.max(0, turnStarts[turnOf(leg)]) - 1);
        }
        return leg;
    }
}

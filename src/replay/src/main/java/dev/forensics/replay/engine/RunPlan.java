package dev.forensics.replay.engine;

import dev.forensics.agent.Abi;
import dev.forensics.replay.process.Feed;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.ReplayThread;
import dev.forensics.replay.process.ThreadSlots;
import dev.forensics.replay.stream.StreamReader;
import dev.forensics.replay.stream.TurnTracker;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventCursor;
import dev.forensics.trace.event.EventTag;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Reads ahead over the events that the replay agents can play by themselves, and prepares them as feed.h describes. */
final class RunPlan {
    private static final int LONGEST_BYTES = Abi.FEED_EVENT_BYTES - EventCursor.MAX_EVENT_BYTES;

    /** A call whose output is wanted. Without a {@code length}, it is too long for the feed, and ends the run. */
    record Output(long sequence, int stream, int length, List<EventCursor.Effect> unkept) {}

    final ThreadSlots slots = new ThreadSlots();
    final List<Output> outputs = new ArrayList<>();
    /** These two stand after the run. */
    final StreamReader reader;

    final TurnTracker turn;

    private final GroupReplay group;
    private final RunSpan span;
    private final int start;
    private final long[] numberedEvents = new long[Abi.FEED_SLOTS];
    /** Each has a position, and the byte for it in its lowest bits. */
    private int[] changes = new int[16];

    private int changeCount;

    /** Up to the end of the last event that an agent has to play. */
    private int length;

    private int slot;
    /** Of a switch whose thread has not acted yet. Until it does, it needs no slot. */
    private int idleSwitchAt = -1;

    private int keptBytes;
    private boolean isComplete;

    /** The group's next event is a call, a clock read or a reach. */
    RunPlan(GroupReplay group, RunSpan span, long mostEvents, int mostBytes) {
        this.group = group;
        this.span = span;
        this.reader = group.reader.copy();
        this.turn = group.turn.copy();
        this.start = reader.offset();
        slot = slots.add(group.currentProcess(), group.currentThread());
        int limit = start + Math.min(mostBytes, LONGEST_BYTES);
        EventCursor event = reader.cursor();
        for (long left = mostEvents;
                left > 0 && !isComplete && reader.offset() < limit && reader.peekInBuffer() && take(event);
                left--) {
            turn.follow(event);
            reader.advance();
        }
    }

    int length() {
        return length;
    }

    private boolean take(EventCursor event) {
        if (event.tag() == EventTag.TIME) {
            return true;
        }
        if (event.tag() == EventTag.SWITCH) {
            return takeSwitch(event);
        }
        int end = event.end();
        if (!(idleSwitchAt < 0 || findSlot()) || !takeAct(event)) {
            return false;
        }
        numberedEvents[slot] += event.isNumbered() ? 1 : 0;
        length = end - start;
        return true;
    }

    private boolean takeSwitch(EventCursor event) {
        if (!span.includes(event.process() == turn.process() ? RunSpan.PROCESS : RunSpan.GROUP)) {
            return false;
        }
        idleSwitchAt = reader.offset();
        change(idleSwitchAt + 1, slot);
        change(idleSwitchAt + 2, event.end() - idleSwitchAt);
        return true;
    }

    private boolean findSlot() {
        int found = slots.find(turn.process(), turn.thread());
        if (found == Abi.FEED_NO_SLOT) {
            Optional<ReplayProcess> process = group.process(turn.process());
            Optional<ReplayThread> thread = process.flatMap(next -> next.thread(turn.thread()));
            if (thread.isEmpty() || slots.isFull()) {
                return false;
            }
            found = slots.add(process.orElseThrow(), thread.get());
        }
        slot = found;
        change(idleSwitchAt + 1, slot);
        idleSwitchAt = -1;
        return true;
    }

    private boolean takeAct(EventCursor event) {
        if (event.isFed()) {
            return event.stream() == 0 || takeOutput(event);
        }
        return switch (event.tag()) {
            case EventTag.REACH -> {
                isComplete = span == RunSpan.THREAD;
                yield !isComplete || length == 0;
            }
            case EventTag.MEMORY, EventTag.SIGNAL, EventTag.REGISTERS -> span == RunSpan.EVERYTHING && takeRare(event);
            default -> false;
        };
    }

    private boolean takeOutput(EventCursor call) {
        if (!group.observer.wantsOutputOf(slots.process(slot).pid())) {
            return true;
        }
        List<EventCursor.Effect> sent =
                call.effects().stream().filter(EventCursor.Effect::sent).toList();
        long bytes = 0;
        for (EventCursor.Effect effect : sent) {
            bytes += Math.min(effect.length() & Long.MAX_VALUE, Integer.MAX_VALUE);
        }
        isComplete = keptBytes + bytes > Abi.FEED_OUTPUT_BYTES;
        if (isComplete) {
            outputs.add(new Output(call.outputSequence(), call.stream(), 0, sent));
        } else {
            outputs.add(new Output(call.outputSequence(), call.stream(), (int) bytes, List.of()));
            change(reader.offset(), Abi.FEED_CALL_WITH_OUTPUT);
            keptBytes += (int) bytes;
        }
        return true;
    }

    private boolean takeRare(EventCursor cursor) {
        Event event = group.recording.event(cursor);
        if (event instanceof Event.Memory write) {
            return slots.process(slot)
                    .space()
                    .at(write.address())
                    .filter(mapping -> mapping.isWritable() && !mapping.isExecutable())
                    .filter(mapping -> write.bytes().capacity() <= mapping.end() - write.address())
                    .isPresent();
        }
        if (event instanceof Event.NewRegisters change && change.thread().tid() == turn.thread() && !slots.isFull()) {
            slot = slots.addNewRegisters(slot, change.thread(), cursor.end() - start);
            change(cursor.payloadAt(), slot);
            return true;
        }
        return event instanceof Event.Signal signal && signal.origin() == Event.SignalOrigin.HERE && !signal.fatal();
    }

    private void change(int offset, int value) {
        if (changeCount == changes.length) {
            changes = Arrays.copyOf(changes, 2 * changeCount);
        }
        changes[changeCount++] = ((offset - start) << Byte.SIZE) | value;
    }

    void loadInto(Feed feed) {
        feed.load(reader.buffer(), start, start + length, group.clocks);
        for (int i = 0; i < changeCount; i++) {
            feed.prepare(changes[i] >> Byte.SIZE, (byte) changes[i]);
        }
    }

    /** Moves the group past the run. */
    void commit() {
        group.reader = reader;
        group.turn = turn;
        for (int number = 0; number < numberedEvents.length; number++) {
            if (numberedEvents[number] > 0) {
                group.countEvents(slots.process(number), numberedEvents[number]);
            }
        }
    }
}

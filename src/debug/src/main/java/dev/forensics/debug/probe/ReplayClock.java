package dev.forensics.debug.probe;

import dev.forensics.agent.Abi;
import dev.forensics.replay.engine.GroupReplay;
import dev.forensics.replay.stream.StreamReader;
import dev.forensics.replay.stream.TurnTracker;
import dev.forensics.trace.event.EventTag;

/**
 * Tells where in the recording a process is during one step of its replay. The replay agent plays many records without a
 * stop, so this follows the stream by itself, as far as the agent's mark says.
 */
public final class ReplayClock {
    /** The word in a replayed process that holds the mark. */
    public static final long MARK = Abi.FEED_START + Abi.FEED_AT_POSITION;

    private final GroupReplay group;
    private StreamReader reader;
    private TurnTracker turn;
    private long timeNs;
    private boolean isRun;
    private int firstOffset;
    private long events;

    ReplayClock(GroupReplay group, long startNs) {
        this.group = group;
        this.reader = group.reader().copy();
        this.turn = group.turn();
        this.timeNs = startNs;
    }

    void beginStretch(long startNs) {
        reader = group.reader().copy();
        turn = group.turn();
        timeNs = startNs;
    }

    /** {@code isOfAgent} if the step is a run that the agent plays. */
    void beginStep(long eventsSoFar, boolean isOfAgent) {
        while (reader.peek() && reader.ordinal() < group.reader().ordinal()) {
            pass();
        }
        isRun = isOfAgent;
        firstOffset = reader.offset();
        events = eventsSoFar;
    }

    /** The marks of one step must come in order. */
    public void advanceTo(long mark) {
        while (isRun && reader.offset() - firstOffset < mark && reader.peekInBuffer()) {
            pass();
        }
    }

    /** A time is that of the record after it, which may be a call that returns much later. */
    private void pass() {
        turn.follow(reader.cursor());
        events += reader.cursor().isNumbered() ? 1 : 0;
        timeNs = reader.cursor().tag() == EventTag.TIME ? timeNs : Math.max(timeNs, turn.timeNs());
        reader.advance();
    }

    public long stream() {
        return group.stream();
    }

    public int tid() {
        return turn.thread();
    }

    /** That of the group's last record, on the recording's clock. */
    public long timeNs() {
        return timeNs;
    }

    /** The number of the process's last event. */
    public long event() {
        return events;
    }
}

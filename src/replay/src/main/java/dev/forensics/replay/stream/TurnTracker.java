package dev.forensics.replay.stream;

import dev.forensics.trace.event.EventCursor;
import dev.forensics.trace.event.EventTag;

/**
 * Whose turn it is in a stream, and when. Events name neither their thread nor their time: each belongs to the thread of
 * the last switch, and times are differences that add up from zero after a checkpoint.
 */
public final class TurnTracker {
    /** The process and the thread before the first switch. */
    public static final int NOBODY = 0;

    private long process = NOBODY;
    private int thread = NOBODY;
    private long timeUs;

    /** An independent tracker in the same state. */
    public TurnTracker copy() {
        TurnTracker copy = new TurnTracker();
        copy.switchTo(process, thread);
        copy.timeUs = timeUs;
        return copy;
    }

    /** Takes the stream's next event, of any kind. Returns whether that is a switch. */
    public boolean follow(EventCursor event) {
        if (event.tag() == EventTag.TIME) {
            timeUs += event.difference();
        } else if (event.tag() == EventTag.SWITCH) {
            switchTo(event.process(), event.thread());
            return true;
        }
        return false;
    }

    /** For work that no event announces, such as that on a checkpoint's threads. */
    public void switchTo(long serial, int tid) {
        process = serial;
        thread = tid;
    }

    /** The turn goes on, and the time starts again. */
    public void passCheckpoint() {
        timeUs = 0;
    }

    /** Its serial number. */
    public long process() {
        return process;
    }

    public int thread() {
        return thread;
    }

    /** {@link #NOBODY} while it is another process's turn. */
    public int threadOf(long serial) {
        return process == serial ? thread : NOBODY;
    }

    /** The last that was noted, on the recording's clock; zero before the first after a checkpoint. */
    public long timeNs() {
        return timeUs * 1000;
    }
}

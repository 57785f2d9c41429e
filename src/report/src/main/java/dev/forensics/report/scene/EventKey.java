package dev.forensics.report.scene;

import dev.forensics.debug.events.DecodedEvent;

/** Names one event of a process: an exact one by its number, and an observed one, which has none, by thread and time. */
public record EventKey(long event, int tid, long timeNs) {
    /** {@code timeNs} counts from the start of the window. */
    public static EventKey of(long event, int tid, long timeNs) {
        return event == DecodedEvent.NO_NUMBER ? new EventKey(event, tid, timeNs) : new EventKey(event, 0, 0);
    }

    public static EventKey of(DecodedEvent event) {
        return of(event.event(), event.tid(), event.timeNs());
    }

    public boolean isObserved() {
        return event == DecodedEvent.NO_NUMBER;
    }
}

package dev.forensics.debug.events;

/**
 * What the recording says about an event before it is replayed.
 *
 * @param timeNs from the start of the window
 * @param isRoutine a clock read, or an instruction such as RDTSC: too many and too dull to show unasked
 */
public record EventHeader(int pid, int tid, long event, long timeNs, String name, boolean isRoutine, boolean failed) {
    public boolean isObserved() {
        return event == DecodedEvent.NO_NUMBER;
    }
}

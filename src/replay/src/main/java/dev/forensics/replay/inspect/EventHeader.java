package dev.forensics.replay.inspect;

/** What the recording says about an event before it is replayed. Its time counts from the start of the window. */
public record EventHeader(int pid, int tid, long event, long timeNs, String name, boolean isClock, boolean failed) {}

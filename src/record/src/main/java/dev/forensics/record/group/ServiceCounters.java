package dev.forensics.record.group;

/** What a recorder has counted of its service, beside what the slots of live processes hold. */
public final class ServiceCounters {
    public long eventBytes;
    public long checkpoints;
    /** Of the pages that were read after their checkpoint's pause. */
    public long blurredBytes;

    public long gaps;
    public long eventsOfEnded;
    public long trappedCallsOfEnded;
}

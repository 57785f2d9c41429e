package dev.forensics.tests.programs;

import java.util.Map;

/** One write to stdout, and what the recording knows of when the kernel had it. */
record OutputWrite(long sequence, int length, Start start, End end) {
    /**
     * A moment before the write began.
     *
     * @param passed how far its stream had got, and those from which that was forked
     */
    record Start(Map<Long, Long> passed, long timeNs) {}

    /** The write's own event, and a time by which it was over. */
    record End(long stream, long ordinal, long timeNs) {}

    /** If not, the two may have been in the kernel at once. */
    boolean endedBefore(OutputWrite later) {
        return end.ordinal <= later.start.passed.getOrDefault(end.stream, -1L) || end.timeNs < later.start.timeNs;
    }
}

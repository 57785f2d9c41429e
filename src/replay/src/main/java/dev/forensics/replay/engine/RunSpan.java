package dev.forensics.replay.engine;

/** What a run of events may hold. The more it may, the less often the replay stops. Each includes those before it. */
public enum RunSpan {
    /** One thread's calls and clock reads. */
    THREAD,
    /** Those of all threads of its process, which also run up to their calls. */
    PROCESS,
    /** Those of other processes too. */
    GROUP,
    /** Also signals that are not faults, new registers, and writes to memory that holds no code. */
    EVERYTHING;

    boolean includes(RunSpan other) {
        return compareTo(other) >= 0;
    }
}

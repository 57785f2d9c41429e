package dev.forensics.debug.travel;

/** Why a {@link Timeline} has stopped moving. */
public sealed interface TravelStop {
    /** The current thread is about to execute the instruction at this address. */
    record Breakpoint(long address) implements TravelStop {}

    /**
     * Going forwards the write has just happened, and going backwards it is just about to.
     *
     * @param address that of the watchpoint
     * @param event the number of the event that wrote, or zero if the cause is not {@link Cause#EVENT}
     */
    record Watch(long address, Cause cause, long event) implements TravelStop {}

    /** What touched watched memory. */
    enum Cause {
        /** One of the current thread's. A repeated string instruction counts as one. */
        INSTRUCTION,
        /** A call's result, a signal's frame or a change of the mappings. */
        EVENT,
        /** Another process that shares the memory, or something in a gap of the recording. */
        ELSEWHERE
    }

    record Stepped() implements TravelStop {}

    /** The current thread is about to get this signal. */
    record Signal(int number, int code, long address, boolean fatal) implements TravelStop {}

    /** There is nothing further in the direction of travel. */
    record EndOfHistory() implements TravelStop {}

    /** The exact stretch goes no further in the direction of travel. The next move that way is one that has {@link Landed}. */
    record EndOfExact() implements TravelStop {}

    /**
     * The move crossed a time that was only observed, to the next checkpoint or to the edge of an exact stretch. No code
     * ran, so nothing is known of the traps in between.
     */
    record Landed() implements TravelStop {}

    /** By {@link Timeline#interrupt}. */
    record Interrupted() implements TravelStop {}
}

package dev.forensics.replay.travel;

/**
 * Something that a run stops for.
 *
 * @param position where to stand on coming from the future, except for a write by an instruction: that is known by the
 *     position after it
 */
record Hit(TravelStop stop, Position position) {
    static Hit byInstruction(Watchpoint watchpoint, Position after) {
        return new Hit(new TravelStop.Watch(watchpoint.address(), TravelStop.Cause.INSTRUCTION, 0), after);
    }

    static Hit atBreakpoint(long pc, Position position) {
        return new Hit(new TravelStop.Breakpoint(pc), position);
    }

    boolean isWriteBy(TravelStop.Cause cause) {
        return stop instanceof TravelStop.Watch watch && watch.cause() == cause;
    }
}

package dev.forensics.debug.travel;

/**
 * Something that a run stops for.
 *
 * @param position where to stand on coming from the future, except for a write by an instruction: that is known by the
 *     position after it
 */
record TrapHit(TravelStop stop, Position position) {
    static TrapHit byInstruction(Watchpoint watchpoint, Position after) {
        return new TrapHit(new TravelStop.Watch(watchpoint.address(), TravelStop.Cause.INSTRUCTION, 0), after);
    }

    static TrapHit atBreakpoint(long pc, Position position) {
        return new TrapHit(new TravelStop.Breakpoint(pc), position);
    }

    boolean isWriteBy(TravelStop.Cause cause) {
        return stop instanceof TravelStop.Watch watch && watch.cause() == cause;
    }
}

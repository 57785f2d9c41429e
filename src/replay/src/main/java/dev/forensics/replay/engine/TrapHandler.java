package dev.forensics.replay.engine;

import dev.forensics.replay.process.SandboxedTracee.Arrival;

/** Owns the breakpoints and watchpoints that are in a process during a run of calls, and may cut the run short. */
public interface TrapHandler {
    TrapHandler NONE = arrival -> Verdict.NOT_MINE;

    enum Verdict {
        /** The stop is a divergence. */
        NOT_MINE,
        GO_ON,
        /** The thread is in the program's code, and stays there. */
        STOP_HERE,
        /** The thread is in the agent, which is to finish the event that it is answering. */
        STOP_AFTER_EVENT
    }

    /** It may change the arrival's registers. */
    Verdict examine(Arrival arrival);
}

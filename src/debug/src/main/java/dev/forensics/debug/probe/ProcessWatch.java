package dev.forensics.debug.probe;

import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.ReplayThread;
import dev.forensics.replay.process.RunHook;
import dev.forensics.replay.process.SandboxedTracee.Arrival;
import dev.forensics.trace.event.Event;
import dev.forensics.x86.cpu.Registers;

/** What a {@link WatchedReplay} adds to one process. */
public interface ProcessWatch extends RunHook {
    /** Whether a stop is the watch's own. The process then goes on from the arrival's registers, which it may change. */
    boolean absorbs(Arrival arrival);

    default Arrival runPastOwnStops(ReplayProcess process, Registers from, boolean isOneStep) {
        Arrival arrival = process.tracee().run(from, isOneStep);
        while (absorbs(arrival)) {
            arrival = process.tracee().run(arrival.registers(), isOneStep);
        }
        return arrival;
    }

    /** The replay agent is about to play a run of events, beginning with this thread. The engine looks at no code meanwhile. */
    default void beforeRun(ReplayThread thread) {}

    /** The engine is about to look at any memory, change it, or fork. */
    default void standBack() {}

    /** A child would inherit whatever is still changed. */
    default void beforeFork() {}

    /** After each step of the replay in which the process had the turn, while the clock still holds for that step. */
    default void played() {}

    /** After an event of the process that has changed its mappings or its code. */
    default void changed(Event event) {}
}

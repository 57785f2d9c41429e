package dev.forensics.record.inject;

import dev.forensics.x86.ptrace.Tracee;
import dev.forensics.x86.ptrace.TraceeState;
import java.util.ArrayList;
import java.util.List;

/**
 * Threads that were asked to stop, and were given up on while they slept in the kernel. The request cannot be taken
 * back, so each will stop one day, and only the thread that traces it can then let it go.
 */
public final class LateStoppers {
    private static final ThreadLocal<List<Tracee>> OF_THIS_TRACER = ThreadLocal.withInitial(ArrayList::new);

    private LateStoppers() {}

    static void add(Tracee tracee) {
        OF_THIS_TRACER.get().add(tracee);
    }

    /** Returns whether any is still to come. */
    public static boolean releaseStopped() {
        OF_THIS_TRACER.get().removeIf(LateStoppers::release);
        return !OF_THIS_TRACER.get().isEmpty();
    }

    private static boolean release(Tracee tracee) {
        TraceeState state = tracee.poll();
        return state instanceof TraceeState.Stopped stop
                ? stop.thread().detach(stop.pendingSignal())
                : state instanceof TraceeState.Gone;
    }
}

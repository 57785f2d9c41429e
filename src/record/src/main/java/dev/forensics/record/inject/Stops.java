package dev.forensics.record.inject;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.ptrace.Tracee;
import dev.forensics.linux.ptrace.TraceeState;
import java.util.concurrent.locks.LockSupport;

/** Waiting for a tracee with a deadline: a thread in an uninterruptible sleep must not hang the recorder. */
final class Stops {
    private static final long DEADLINE_NS = 5_000_000_000L;
    private static final long SPIN_NS = 200_000;

    /** The tracee has died instead of stopping. */
    static final class Ended extends ForensicsException {
        private static final long serialVersionUID = 1L;

        final int waitStatus;

        private Ended(int tid, int waitStatus) {
            super("thread " + tid + " ended while it was being attached.");
            this.waitStatus = waitStatus;
        }
    }

    private Stops() {}

    /** Returns a stopped state. */
    @SuppressWarnings("ThreadPriorityCheck") // The tracee may be waiting for this very core.
    static TraceeState await(Tracee tracee) {
        long started = System.nanoTime();
        while (true) {
            TraceeState state = tracee.poll();
            if (state instanceof TraceeState.Gone gone) {
                throw new Ended(tracee.tid(), gone.status());
            }
            if (!(state instanceof TraceeState.Running)) {
                return state;
            }
            long waited = System.nanoTime() - started;
            if (waited > DEADLINE_NS) {
                throw new ForensicsException("thread " + tracee.tid() + " does not stop. Try again later.");
            }
            if (waited < SPIN_NS) {
                Thread.yield();
            } else {
                LockSupport.parkNanos(waited / 8);
            }
        }
    }

    /** Lets go of a tracee, whether it is stopped or not. */
    static void release(Tracee tracee) {
        if (tracee.detach(0)) {
            return;
        }
        tracee.interrupt();
        try {
            tracee.detach(await(tracee) instanceof TraceeState.AtSignal pending ? pending.signal() : 0);
        } catch (ForensicsException goneOrStuck) {
            // Gone, it needs no release. Stuck, it gets one when this thread ends.
        }
    }
}

package dev.forensics.record.inject;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.TaskStat;
import dev.forensics.x86.ptrace.Tracee;
import dev.forensics.x86.ptrace.TraceeState;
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

    static TraceeState.Stopped await(Tracee tracee) {
        return await(tracee, DEADLINE_NS);
    }

    /** Gives up sooner on a thread that sleeps in the kernel, as for a disk or a vfork child. */
    @SuppressWarnings("ThreadPriorityCheck") // The tracee may be waiting for this very core.
    static TraceeState.Stopped await(Tracee tracee, long longestSleepNs) {
        long started = System.nanoTime();
        while (true) {
            TraceeState state = tracee.poll();
            if (state instanceof TraceeState.Gone gone) {
                throw new Ended(tracee.tid(), gone.status());
            }
            if (state instanceof TraceeState.Stopped stopped) {
                return stopped;
            }
            long waited = System.nanoTime() - started;
            if (waited > DEADLINE_NS || (waited > longestSleepNs && sleepsInKernel(tracee))) {
                throw new ForensicsException("thread " + tracee.tid() + " does not stop. Try again later.");
            }
            if (waited < SPIN_NS) {
                Thread.yield();
            } else {
                LockSupport.parkNanos(waited / 8);
            }
        }
    }

    /** Passes signals on until the thread stops as it was asked to. */
    static TraceeState.Stopped awaitInterrupt(Tracee tracee, long longestSleepNs) {
        TraceeState.Stopped state;
        while ((state = await(tracee, longestSleepNs)) instanceof TraceeState.AtSignal pending) {
            // Any stop uses up the request to stop.
            tracee.interrupt();
            pending.thread().resume(Tracee.Resume.FREELY, pending.signal());
        }
        return state;
    }

    /** Whether the whole process is stopped by a signal. */
    static boolean isGroupStop(TraceeState.Stopped state) {
        return state instanceof TraceeState.AtEvent event && event.signal() != Signals.SIGTRAP;
    }

    private static boolean sleepsInKernel(Tracee tracee) {
        return TaskStat.of(tracee.tid()).filter(stat -> stat.state() == 'D').isPresent();
    }

    /** Lets go of a tracee, whether it is stopped or not. */
    static void release(Tracee tracee) {
        if (tracee.ifStopped().filter(thread -> thread.detach(0)).isPresent()) {
            return;
        }
        tracee.interrupt();
        try {
            TraceeState.Stopped stop = await(tracee);
            stop.thread().detach(stop.pendingSignal());
        } catch (ForensicsException goneOrStuck) {
            LateStoppers.add(tracee);
        }
    }
}

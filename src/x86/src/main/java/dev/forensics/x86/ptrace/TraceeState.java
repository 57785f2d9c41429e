package dev.forensics.x86.ptrace;

/** What waiting for a tracee found. Only a stopped one has registers, and sudden death is just another result. */
public sealed interface TraceeState {
    /** Nothing to report yet. */
    record Running() implements TraceeState {}

    /** {@code status} is the wait status, or -1 if it is no longer ours to wait for. */
    record Gone(int status) implements TraceeState {}

    sealed interface Stopped extends TraceeState {
        StoppedTracee thread();

        /** The signal that it must be resumed with in order to get it, or zero. */
        default int pendingSignal() {
            return this instanceof AtSignal at ? at.signal() : 0;
        }
    }

    /** At the entry or the exit of a system call. */
    record AtCall(StoppedTracee thread) implements Stopped {}

    /** About to receive a signal. */
    record AtSignal(StoppedTracee thread, int signal) implements Stopped {}

    /** At a PTRACE_EVENT. For a group stop, {@code signal} is the one that stopped the process. */
    record AtEvent(StoppedTracee thread, int event, int signal) implements Stopped {}
}

package dev.forensics.x86.ptrace;

/** What waiting for a tracee found. Only a stopped one has registers, and sudden death is just another result. */
public sealed interface TraceeState {
    /** Nothing to report yet. */
    record Running() implements TraceeState {}

    /** {@code status} is the wait status, or -1 if it is no longer ours to wait for. */
    record Gone(int status) implements TraceeState {}

    /** At the entry or the exit of a system call. */
    record AtCall() implements TraceeState {}

    /** About to receive a signal. */
    record AtSignal(int signal) implements TraceeState {}

    /** At a PTRACE_EVENT. For a group stop, {@code signal} is the one that stopped the process. */
    record AtEvent(int event, int signal) implements TraceeState {}
}

/**
 * The real processes in which recorded ones are replayed. They run under PTRACE_SYSEMU and a seccomp filter, and hold
 * no descriptors, so an incident can do nothing to this machine.
 *
 * <p>One kernel thread plays all threads of a process in turn. A file's mapping is anonymous memory with a copy in it,
 * and a shared object is a view of one pool that every process inherits.
 */
package dev.forensics.replay.process;

/**
 * Finds the machine's containers, and says what their runtimes know of them.
 *
 * <p>Every runtime leaves a <i>monitor</i> as the parent of a container's first process: a shim for containerd and
 * Docker, and conmon for Podman. So discovery starts from new processes, and needs no list of sockets or directories.
 * The monitor's arguments say where its runtime keeps things, and {@code /proc/PID/root} leads there, also from a daemon
 * that is in a container itself. A runtime is asked once for each start of a container, and never polled.
 *
 * <p>Nothing is read from inside a container, and a process counts as a monitor only if no container and no other user
 * can have started it.
 */
package dev.forensics.daemon.container;

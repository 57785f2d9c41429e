/**
 * Keeps a service from reaching its cgroup's memory limit for being recorded.
 *
 * <p>The kernel charges the agent and its buffers to the service, so the limit is raised by as much. Such a <i>loan</i>
 * is never taken back, since lowering a limit can kill.
 */
package dev.forensics.daemon.memory;

/**
 * Learns from the kernel that a selected process may have started. inotify reports what a start does to a cgroup, an
 * executable or a pid file, in any namespace and for any user. The process connector, where the daemon may use it, adds
 * the execs of a selected path that is another file in a container.
 *
 * <p>Both give only hints, which the selectors check. What they miss, the daemon's scan of all processes finds later.
 */
package dev.forensics.daemon.watch;

/** The daemon's own process and machine: threads, log, data directory, systemd, and who a process or a peer is. */
package dev.forensics.daemon.host;

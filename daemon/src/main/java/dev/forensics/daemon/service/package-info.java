/**
 * The services under the daemon's care. {@code ServiceRegistry} has them by name. A {@code ManagedService} outlives
 * its processes, its {@code ServiceRing} outlives a recorder, and an {@code OpenRecording} is one recorder, whose
 * triggers become incidents. A {@code SavedService} lets the next daemon go on.
 */
package dev.forensics.daemon.service;

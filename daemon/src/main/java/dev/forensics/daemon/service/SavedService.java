package dev.forensics.daemon.service;

import dev.forensics.daemon.host.ProcessId;
import dev.forensics.linux.proc.ProcFiles;
import java.util.List;

/**
 * What the next daemon needs to know about a service.
 *
 * @param hasUnsealedCrash a trigger had fired, and its incident was not yet stored
 * @param wasLeftInOrder the daemon detached and stopped
 */
record SavedService(
        String bootId, int owner, List<ProcessId> processes, boolean hasUnsealedCrash, boolean wasLeftInOrder) {
    static final String THIS_BOOT = ProcFiles.kernelSetting("random/boot_id");

    List<ProcessId> survivors() {
        return bootId.equals(THIS_BOOT)
                ? processes.stream().filter(ProcessId::stillRuns).toList()
                : List.of();
    }

    /** An orderly shutdown of the machine stops the daemon and its services, and is no incident. */
    boolean deservesIncident() {
        boolean wasShutDown = wasLeftInOrder && !bootId.equals(THIS_BOOT);
        return hasUnsealedCrash || (!processes.isEmpty() && survivors().isEmpty() && !wasShutDown);
    }
}

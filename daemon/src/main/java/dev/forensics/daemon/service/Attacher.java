package dev.forensics.daemon.service;

import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.host.Log;
import dev.forensics.daemon.host.ProcessId;
import dev.forensics.linux.ForensicsException;
import java.util.List;

/**
 * Brings running processes into a service's recording. They go in together, since those that share memory can only be
 * replayed together. Needs the service's lock.
 */
final class Attacher {
    private final String name;
    private final ServiceRing recording;
    private final AttachCandidates candidates;

    Attacher(String name, ServiceRing recording, AttachCandidates candidates) {
        this.name = name;
        this.recording = recording;
        this.candidates = candidates;
    }

    /** Throws if the root is refused. A descendant that is refused is only noted. */
    void attachTree(ProcessId root, AttachingUser claimant) {
        OpenRecording open = recording.open(claimant.owner());
        open.recorder().together(() -> {
            attach(root, claimant);
            Log.info(name + ": attached to process " + root.pid());
            attachDescendants(root, claimant);
        });
    }

    private void attachDescendants(ProcessId root, AttachingUser claimant) {
        ProcessId.descendantsOf(root.pid()).stream()
                .filter(claimant::mayRecord)
                .flatMap(pid -> ProcessId.of(pid).stream())
                .forEach(descendant -> tryAttach(descendant, claimant));
    }

    /** Nobody watched these meanwhile, so an ordinary user's may have become privileged. */
    void resume(List<ProcessId> survivors, int owner) {
        AttachingUser claimant = AttachingUser.absent(owner);
        List<ProcessId> allowed = survivors.stream()
                .filter(process -> claimant.mayRecord(process.pid()))
                .toList();
        try {
            recording.open(owner, allowed).recorder().together(() -> attachSurvivors(allowed, claimant));
        } catch (ForensicsException e) {
            allowed.forEach(process -> noteFailure(process, Failures.reason(e)));
        }
    }

    /** With the children that they have had since a detach, or that the last daemon did not get to. */
    private void attachSurvivors(List<ProcessId> survivors, AttachingUser claimant) {
        survivors.forEach(process -> tryAttach(process, claimant));
        List<Integer> recorded = recording.status().pids();
        survivors.stream()
                .filter(process ->
                        recorded.contains(process.pid()) && !recorded.contains(ProcessId.parentOf(process.pid())))
                .forEach(root -> attachDescendants(root, claimant));
    }

    private void tryAttach(ProcessId process, AttachingUser claimant) {
        try {
            if (isUnrecorded(process)) {
                attach(process, claimant);
            }
        } catch (ForensicsException e) {
            noteFailure(process, Failures.reason(e));
        }
    }

    private void attach(ProcessId process, AttachingUser claimant) {
        OpenRecording open = recording.open(claimant.owner());
        if (claimant.isAdministrator()) {
            open.recorder().attach(process.pid());
        } else {
            open.withoutSealing(() -> {
                open.recorder().attach(process.pid());
                requireStillOwn(process, claimant);
            });
        }
    }

    /** It may have run a setuid program since it was checked. What was read of it then must reach no incident. */
    private void requireStillOwn(ProcessId process, AttachingUser claimant) {
        if (!process.stillRuns() || !claimant.mayRecord(process.pid())) {
            recording.erase(false);
            throw new ForensicsException(
                    "process " + process.pid() + " ended or changed its user while it was being attached.");
        }
    }

    private boolean isUnrecorded(ProcessId process) {
        return process.stillRuns() && !recording.status().pids().contains(process.pid());
    }

    void noteFailure(ProcessId process, String reason) {
        if (isUnrecorded(process)) {
            candidates.noteFailure(process, reason);
        }
    }
}

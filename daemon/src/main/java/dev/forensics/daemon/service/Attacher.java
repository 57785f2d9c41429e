package dev.forensics.daemon.service;

import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.host.Log;
import dev.forensics.daemon.host.Peer;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.ProcFiles;
import java.util.List;

/**
 * Brings running processes into a service's recording. They go in together, since those that share memory can only be
 * replayed together. Needs the service's lock.
 */
final class Attacher {
    private final String name;
    private final CurrentRecording recording;
    private final Candidates candidates;

    Attacher(String name, CurrentRecording recording, Candidates candidates) {
        this.name = name;
        this.recording = recording;
        this.candidates = candidates;
    }

    /** Stands in for an owner who is not asking right now. */
    static Peer absentOwner(int owner, ProcessId process) {
        return new Peer(process.pid(), owner, ProcFiles.statusNumber(process.pid(), "Gid"));
    }

    /** Throws if the root is refused. A descendant that is refused is only noted. */
    void attachTree(ProcessId root, Peer peer) {
        Recording open = recording.open(peer.asOwner());
        open.recorder().together(() -> {
            attach(root, peer);
            Log.info(name + ": attached to process " + root.pid());
            attachDescendants(root, peer);
        });
    }

    private void attachDescendants(ProcessId root, Peer peer) {
        ProcessId.descendantsOf(root.pid()).stream()
                .filter(peer::mayRecord)
                .flatMap(pid -> ProcessId.of(pid).stream())
                .forEach(descendant -> tryAttach(descendant, peer));
    }

    /** Nobody watched these meanwhile, so an ordinary user's may have become privileged. */
    void resume(List<ProcessId> survivors, int owner) {
        List<ProcessId> allowed = survivors.stream()
                .filter(process -> absentOwner(owner, process).mayRecord(process.pid()))
                .toList();
        try {
            recording.open(owner, allowed).recorder().together(() -> attachSurvivors(allowed, owner));
        } catch (ForensicsException e) {
            allowed.forEach(process -> noteFailure(process, Failures.reason(e)));
        }
    }

    /** With the children that they have had since a detach, or that the last daemon did not get to. */
    private void attachSurvivors(List<ProcessId> survivors, int owner) {
        survivors.forEach(process -> tryAttach(process, absentOwner(owner, process)));
        List<Integer> recorded = recording.status().pids();
        survivors.stream()
                .filter(process ->
                        recorded.contains(process.pid()) && !recorded.contains(ProcessId.parentOf(process.pid())))
                .forEach(root -> attachDescendants(root, absentOwner(owner, root)));
    }

    private void tryAttach(ProcessId process, Peer peer) {
        try {
            if (isUnrecorded(process)) {
                attach(process, peer);
            }
        } catch (ForensicsException e) {
            noteFailure(process, Failures.reason(e));
        }
    }

    private void attach(ProcessId process, Peer peer) {
        Recording open = recording.open(peer.asOwner());
        if (peer.isAdministrator()) {
            open.recorder().attach(process.pid());
        } else {
            open.withoutSealing(() -> {
                open.recorder().attach(process.pid());
                requireStillOwn(process, peer);
            });
        }
    }

    /** It may have run a setuid program since it was checked. What was read of it then must reach no incident. */
    private void requireStillOwn(ProcessId process, Peer peer) {
        if (!process.stillRuns() || !peer.mayRecord(process.pid())) {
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

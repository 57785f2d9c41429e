package dev.forensics.daemon.service;

import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.host.ProcessId;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import java.util.List;
import org.slf4j.Logger;

/**
 * Brings running processes into a service's recording. They go in together, since those that share memory can only be
 * replayed together. Needs the service's lock.
 */
final class Attacher {
    private static final Logger LOG = Log.of(Attacher.class);

    private final String name;
    private final ServiceRing recording;
    private final AttachCandidates candidates;

    Attacher(String name, ServiceRing recording, AttachCandidates candidates) {
        this.name = name;
        this.recording = recording;
        this.candidates = candidates;
    }

    /** Throws if the root is refused. A descendant that is refused is only noted. */
    void attachTree(ProcessId root, AttachingUser user) {
        OpenRecording open = recording.open(user.owner());
        boolean isFirst = recording.latest().pids().stream()
                .noneMatch(pid -> ProcessId.of(pid).isPresent());
        open.recorder().together(() -> {
            open.roles().whileAttaching(root, isFirst, () -> attach(root, user));
            LOG.info("{}: attached to process {}", name, root.pid());
            attachDescendants(root, user);
        });
    }

    private void attachDescendants(ProcessId root, AttachingUser user) {
        ProcessId.descendantsOf(root.pid()).stream()
                .filter(user::mayRecord)
                .flatMap(pid -> ProcessId.of(pid).stream())
                .forEach(descendant -> tryAttach(descendant, user));
    }

    /** Nobody watched these meanwhile, so an ordinary user's may have become privileged. */
    void resume(List<ProcessId> survivors, int owner) {
        AttachingUser user = AttachingUser.absent(owner);
        List<ProcessId> allowed = survivors.stream()
                .filter(process -> user.mayRecord(process.pid()))
                .toList();
        try {
            recording.open(owner, allowed).recorder().together(() -> attachSurvivors(allowed, user));
        } catch (ForensicsException e) {
            allowed.forEach(process -> noteFailure(process, Failures.reason(e)));
        }
    }

    /** With the children that they have had since a detach, or that the last daemon did not get to. */
    private void attachSurvivors(List<ProcessId> survivors, AttachingUser user) {
        survivors.forEach(process -> tryAttach(process, user));
        List<Integer> recorded = recording.status().pids();
        survivors.stream()
                .filter(process ->
                        recorded.contains(process.pid()) && !recorded.contains(ProcessId.parentOf(process.pid())))
                .forEach(root -> attachDescendants(root, user));
    }

    private void tryAttach(ProcessId process, AttachingUser user) {
        try {
            if (isUnrecorded(process)) {
                attach(process, user);
            }
        } catch (ForensicsException e) {
            noteFailure(process, Failures.reason(e));
        }
    }

    private void attach(ProcessId process, AttachingUser user) {
        OpenRecording open = recording.open(user.owner());
        if (user.isAdministrator()) {
            open.recorder().attach(process.pid());
        } else {
            open.withoutSealing(() -> {
                open.recorder().attach(process.pid());
                requireStillOwn(process, user);
            });
        }
    }

    /** It may have run a setuid program since it was checked. What was read of it then must reach no incident. */
    private void requireStillOwn(ProcessId process, AttachingUser user) {
        if (!process.stillRuns() || !user.mayRecord(process.pid())) {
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

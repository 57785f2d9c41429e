package dev.forensics.daemon.service;

import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.host.Log;
import dev.forensics.daemon.host.Peer;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.ProcFiles;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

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
        boolean wasEmpty = recording.status().pids().isEmpty();
        Recording open = recording.open(peer.asOwner());
        String refusal =
                attach(open, withDescendants(root, peer), unused -> peer).get(root.pid());
        if (refusal != null) {
            if (wasEmpty) {
                open.recorder().detach();
            }
            throw new ForensicsException(refusal);
        }
        // A child that was born between the listing and its parent's attach has no agent.
        noteFailures(attach(open, withDescendants(root, peer), unused -> peer));
        Log.info(name + ": attached to process " + root.pid());
    }

    private static List<ProcessId> withDescendants(ProcessId root, Peer peer) {
        return Stream.concat(
                        Stream.of(root),
                        ProcessId.descendantsOf(root.pid()).stream()
                                .filter(peer::mayRecord)
                                .flatMap(pid -> ProcessId.of(pid).stream()))
                .toList();
    }

    /** Nobody watched these meanwhile, so an ordinary user's may have become privileged. */
    void resume(List<ProcessId> survivors, int owner) {
        Function<ProcessId, Peer> asker = process -> absentOwner(owner, process);
        List<ProcessId> allowed = survivors.stream()
                .filter(process -> asker.apply(process).mayRecord(process.pid()))
                .toList();
        try {
            noteFailures(attach(recording.open(owner, allowed), allowed, asker));
        } catch (ForensicsException e) {
            allowed.forEach(process -> noteFailure(process, Failures.reason(e)));
        }
    }

    /** Returns the reasons for those that were refused, by pid. */
    private Map<Integer, String> attach(Recording open, List<ProcessId> processes, Function<ProcessId, Peer> asker) {
        List<Integer> recorded = recording.status().pids();
        List<ProcessId> wanted = processes.stream()
                .filter(process -> !recorded.contains(process.pid()) && process.stillRuns())
                .toList();
        Map<Integer, String> refusals = new HashMap<>();
        if (wanted.isEmpty()) {
            return refusals;
        }
        Runnable work = () -> refusals.putAll(
                open.recorder().attachAll(wanted.stream().map(ProcessId::pid).toList()));
        if (asker.apply(wanted.get(0)).isAdministrator()) {
            work.run();
        } else {
            open.withoutSealing(() -> {
                work.run();
                wanted.stream()
                        .filter(process -> !refusals.containsKey(process.pid()))
                        .forEach(process -> requireStillOwn(process, asker.apply(process)));
            });
        }
        return refusals;
    }

    /** It may have run a setuid program since it was checked. What was read of it then must reach no incident. */
    private void requireStillOwn(ProcessId process, Peer peer) {
        if (!process.stillRuns() || !peer.mayRecord(process.pid())) {
            recording.erase(false);
            throw new ForensicsException(
                    "process " + process.pid() + " ended or changed its user while it was being attached.");
        }
    }

    private void noteFailures(Map<Integer, String> refusals) {
        refusals.forEach((pid, reason) -> ProcessId.of(pid).ifPresent(process -> noteFailure(process, reason)));
    }

    void noteFailure(ProcessId process, String reason) {
        if (process.stillRuns() && !recording.status().pids().contains(process.pid())) {
            candidates.noteFailure(process, reason);
        }
    }
}

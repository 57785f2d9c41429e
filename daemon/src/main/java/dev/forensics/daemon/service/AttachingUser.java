package dev.forensics.daemon.service;

import dev.forensics.daemon.host.Peer;
import dev.forensics.daemon.host.ProcessId;
import dev.forensics.daemon.host.Refusal;
import dev.forensics.linux.proc.Credentials;
import dev.forensics.linux.proc.TraceAccess;
import java.util.Optional;
import java.util.function.IntFunction;

/** The user for whom processes are attached, and who will be able to read them. */
final class AttachingUser {
    private static final String NOT_YOURS = "is not yours, or has privileges that you lack";

    private final int owner;
    private final IntFunction<Optional<String>> obstacle;

    private AttachingUser(int owner, IntFunction<Optional<String>> obstacle) {
        this.owner = owner;
        this.obstacle = obstacle;
    }

    /** The pid may have passed to another process, or the process have run a setuid program, since it connected. */
    static AttachingUser asking(Peer peer) {
        Optional<Credentials> tracer = Credentials.of(peer.pid())
                .filter(now -> now.isOnly(Integer.toUnsignedLong(peer.uid()), Integer.toUnsignedLong(peer.gid())));
        TraceAccess.Yama yama = TraceAccess.Yama.ofThisHost();
        return new AttachingUser(peer.asOwner(), pid -> {
            Optional<Credentials> target = Credentials.of(pid);
            return tracer.isEmpty() || target.isEmpty()
                    ? Optional.of(NOT_YOURS)
                    : TraceAccess.obstacle(tracer.get(), target.get(), descendsFrom(peer.pid(), pid), yama);
        });
    }

    /** An owner who is not asking right now, as after a restart or a reload. */
    static AttachingUser absent(int owner) {
        return new AttachingUser(
                owner,
                pid -> Credentials.of(pid)
                                .filter(target -> TraceAccess.stillBelongsTo(Integer.toUnsignedLong(owner), target))
                                .isPresent()
                        ? Optional.empty()
                        : Optional.of(NOT_YOURS));
    }

    private static boolean descendsFrom(int ancestor, int pid) {
        return ProcessId.lineOf(pid).anyMatch(next -> next == ancestor);
    }

    int owner() {
        return owner;
    }

    boolean isAdministrator() {
        return Peer.isAdministrator(owner);
    }

    boolean mayRecord(int pid) {
        return isAdministrator() || obstacle.apply(pid).isEmpty();
    }

    void require(int pid) {
        if (!isAdministrator()) {
            obstacle.apply(pid).ifPresent(reason -> {
                throw Refusal.forbidden("process " + pid + " " + reason + ". Ask as root.");
            });
        }
    }
}

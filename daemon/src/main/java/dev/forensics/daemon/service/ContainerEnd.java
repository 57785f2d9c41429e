package dev.forensics.daemon.service;

import dev.forensics.linux.abi.Signals;
import dev.forensics.trace.manifest.Manifest.End;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * When a container's first process ends, the others are killed, which is no crash of theirs. But a shell or tini also
 * ends because its child was killed, and says so with its exit code. A pipeline does not, and is known by ending unasked
 * just after an OOM kill. The recorder sees these ends in either order.
 */
final class ContainerEnd {
    private static final int CHILD_WAS_KILLED = 128 + Signals.SIGKILL;
    private static final long SAME_MOMENT_NS = 1_000_000_000;

    private final BooleanSupplier isEnding;
    private final BooleanSupplier isAfterOomKill;
    private @Nullable ProcessInfo killed;
    private @Nullable ProcessInfo wrapper;

    ContainerEnd(BooleanSupplier isEnding, BooleanSupplier isAfterOomKill) {
        this.isEnding = isEnding;
        this.isAfterOomKill = isAfterOomKill;
    }

    /** For each end. True if the process was killed while its container ended. */
    synchronized boolean note(ProcessInfo process, IncidentTriggers.Role role) {
        End end = process.end();
        if (end == null) {
            return false;
        }
        killed = ifRecent(killed, end);
        wrapper = ifRecent(wrapper, end);
        if (role == IncidentTriggers.Role.MAIN) {
            wrapper = mayFollowAKill(end) ? process : wrapper;
            return false;
        }
        boolean wentWithIt = end.wasKilled() && isEnding.getAsBoolean();
        killed = wentWithIt && killed == null ? process : killed;
        return wentWithIt;
    }

    private boolean mayFollowAKill(End end) {
        return end.kind().equals(End.EXIT)
                && (end.code() == CHILD_WAS_KILLED
                        || (end.code() == 0 && !end.askedToStop() && isAfterOomKill.getAsBoolean()));
    }

    /** The killed child, if the process only passed its end on. */
    synchronized Optional<ProcessInfo> causeOf(ProcessInfo process) {
        return process.equals(wrapper) ? Optional.ofNullable(killed) : Optional.empty();
    }

    /** The killed child, if noting that process has shown that it did not just go with its container. */
    synchronized Optional<ProcessInfo> crashShownBy(ProcessInfo process) {
        return wrapper != null && (process.equals(wrapper) || process.equals(killed))
                ? Optional.ofNullable(killed)
                : Optional.empty();
    }

    private static @Nullable ProcessInfo ifRecent(@Nullable ProcessInfo process, End now) {
        End end = process == null ? null : process.end();
        return end != null && now.timeNs() - end.timeNs() < SAME_MOMENT_NS ? process : null;
    }
}

package dev.forensics.daemon.incident;

import dev.forensics.trace.incident.IncidentTarget;
import dev.forensics.trace.manifest.Manifest;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What came of storing a crash.
 *
 * @param retry null unless it failed. The rate limit's refusal is no failure.
 */
public record CrashOutcome(boolean isStored, @Nullable Retry retry) {
    static final CrashOutcome STORED = new CrashOutcome(true, null);
    static final CrashOutcome RATE_LIMITED = new CrashOutcome(false, null);

    /** Another try, which the rate limit does not count. */
    public interface Retry {
        /** Returns whether the ring can go: the crash is stored now, or older than {@code max-age}. */
        boolean settle(Function<IncidentTarget, Manifest> writer);
    }
}

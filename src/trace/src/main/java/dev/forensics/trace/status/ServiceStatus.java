package dev.forensics.trace.status;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import dev.forensics.trace.manifest.ContainerIdentity;
import dev.forensics.trace.manifest.Manifest.Stretch;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One service, as the daemon reports it.
 *
 * @param mode of its groups now: exact, observed or mixed. Null while none is recorded.
 * @param exactShare of the recorded time in the window, from 0 to 1
 * @param serialShare of the user time in exact groups lately, the part that held what a whole group needs
 * @param estimatedSlowdown the share of the last seconds that its most delayed group lost to being recorded
 * @param exactSeconds added up over its groups, as {@code observedSeconds} is
 * @param parallelRuns how often a member of an exact group has run beside the others
 * @param observeReasons how often a group has begun to be observed, for each reason that has occurred
 */
public record ServiceStatus(
        String name,
        @Nullable ContainerIdentity container,
        String state,
        List<Integer> pids,
        double windowSeconds,
        long events,
        long trappedCalls,
        long eventBytes,
        long checkpoints,
        long gaps,
        Map<String, Long> unknownCalls,
        long ringBytes,
        long baseBytes,
        double tokenWaitSeconds,
        double longestPauseSeconds,
        @Nullable String mode,
        double exactShare,
        double serialShare,
        double estimatedSlowdown,
        double exactSeconds,
        double observedSeconds,
        long observedEvents,
        long lostEvents,
        long parallelRuns,
        @JsonSetter(nulls = Nulls.AS_EMPTY) Map<String, Long> observeReasons,
        @Nullable String problem) {

    public static @Nullable String modeOf(boolean hasExact, boolean hasObserved) {
        if (hasExact) {
            return hasObserved ? "mixed" : Stretch.EXACT;
        }
        return hasObserved ? Stretch.OBSERVED : null;
    }
}

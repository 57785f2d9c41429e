package dev.forensics.record.api;

import java.util.Map;

/**
 * How a service is being recorded. Times count each group, and the counters run from the recorder's start.
 *
 * @param exactGroups how many are recorded exactly now
 * @param exactShare of the recorded time in the window, from 0 to 1
 * @param slowdown the share of the last seconds that its most delayed group lost to the token and the recorder
 * @param serialShare of the user time in exact groups lately, the part that held what a whole group needs
 * @param delayNs the time lost in that way. Waits that overlap count once.
 * @param lostEvents observed ones that were overwritten before the recorder could take them
 * @param parallelRuns how often a member of an exact group has run beside the others
 * @param switches how often a group has begun to be observed
 */
public record ModeStatus(
        int exactGroups,
        int observedGroups,
        double exactShare,
        double slowdown,
        double serialShare,
        long exactNs,
        long observedNs,
        long delayNs,
        long observedEvents,
        long lostEvents,
        long parallelRuns,
        Map<ObserveReason, Long> switches) {
    public static final ModeStatus NONE = new ModeStatus(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, Map.of());
}

package dev.forensics.record.group;

import dev.forensics.record.api.ModeStatus;
import dev.forensics.record.api.ObserveReason;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;

/** Adds up how long a service's groups are exact and observed, and what that costs them. */
public final class ModeLedger {
    private static final long SECOND_NS = 1_000_000_000;
    private static final long SLOWDOWN_PERIOD_NS = 10 * SECOND_NS;
    private static final Duration LONGEST_HISTORY = Duration.ofHours(1);

    /**
     * @param worstDelayNs adds up, for each second, the delay of the group that had the most
     * @param serialTicks the same for the time in user code with a token
     */
    private record Totals(
            long timeNs, long exactNs, long observedNs, long worstDelayNs, long ticks, long serialTicks) {}

    private final long windowNs;
    private final Deque<Totals> history = new ArrayDeque<>();
    private final Map<ObserveReason, Long> switches = new EnumMap<>(ObserveReason.class);
    private long lastNs = System.nanoTime();
    private long exactNs;
    private long observedNs;
    private long delayNs;
    private long worstDelayNs;
    private long ticks;
    private long serialTicks;
    private long parallelRuns;
    long observedEvents;
    long lostEvents;

    ModeLedger(Optional<Duration> window) {
        windowNs = Math.min(window.orElse(LONGEST_HISTORY).toNanos(), LONGEST_HISTORY.toNanos());
        history.add(new Totals(lastNs, 0, 0, 0, 0, 0));
    }

    void countSwitch(ObserveReason reason) {
        switches.merge(reason, 1L, Long::sum);
    }

    /** Before any group changes its state in a turn. */
    public void advance(long nowNs, Collection<RecordedGroup> groups) {
        for (RecordedGroup group : groups) {
            exactNs += group.isExact() ? nowNs - lastNs : 0;
            observedNs += group.life.isObserved() ? nowNs - lastNs : 0;
        }
        lastNs = nowNs;
        long sinceEntryNs = nowNs - history.getLast().timeNs;
        if (sinceEntryNs >= SECOND_NS) {
            long worstNs = 0;
            for (RecordedGroup group : groups) {
                long ownNs = group.takeDelayNs(sinceEntryNs);
                delayNs += ownNs;
                worstNs = Math.max(worstNs, ownNs);
            }
            worstDelayNs += worstNs;
            countRuns(groups);
            history.add(new Totals(nowNs, exactNs, observedNs, worstDelayNs, ticks, serialTicks));
            while (nowNs - history.getFirst().timeNs > Math.max(windowNs, SLOWDOWN_PERIOD_NS) + SECOND_NS) {
                history.removeFirst();
            }
        }
    }

    /** Groups have a token each, so only the busiest one bounds the service. */
    void countRuns(Collection<RecordedGroup> groups) {
        long mostHeldTicks = 0;
        for (RecordedGroup group : groups) {
            LoneRuns.Counts counts = group.loneRuns.takeCounts();
            parallelRuns += counts.runs();
            ticks += counts.heldTicks() + counts.loneTicks();
            mostHeldTicks = Math.max(mostHeldTicks, counts.heldTicks());
        }
        serialTicks += mostHeldTicks;
    }

    private Totals firstWithin(long periodNs) {
        return history.stream()
                .filter(totals -> lastNs - totals.timeNs <= periodNs)
                .findFirst()
                .orElse(history.getLast());
    }

    public ModeStatus status(Collection<RecordedGroup> groups) {
        countRuns(groups);
        Totals windowStart = firstWithin(windowNs);
        Totals recent = firstWithin(SLOWDOWN_PERIOD_NS);
        long recentExactNs = exactNs - windowStart.exactNs;
        return new ModeStatus(
                (int) groups.stream()
                        .filter(group -> !group.members.isEmpty() && group.isExact())
                        .count(),
                (int) groups.stream()
                        .filter(group -> !group.members.isEmpty() && group.life.isObserved())
                        .count(),
                share(recentExactNs, recentExactNs + observedNs - windowStart.observedNs),
                share(worstDelayNs - recent.worstDelayNs, history.getLast().timeNs - recent.timeNs),
                ticks == recent.ticks ? 1 : share(serialTicks - recent.serialTicks, ticks - recent.ticks),
                exactNs,
                observedNs,
                delayNs,
                observedEvents,
                lostEvents,
                parallelRuns,
                Map.copyOf(switches));
    }

    private static double share(long part, long whole) {
        return whole <= 0 ? 0 : (double) part / whole;
    }
}

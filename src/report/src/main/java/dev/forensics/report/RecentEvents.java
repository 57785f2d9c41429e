package dev.forensics.report;

import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.debug.events.EventFilter;
import dev.forensics.debug.events.EventHeader;
import dev.forensics.debug.events.EventWalk;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.replay.stream.ProcessAncestry;
import dev.forensics.report.scene.EventKey;
import dev.forensics.report.scene.EventOverview;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Chooses a process's last calls, and some older events by their keys. */
final class RecentEvents implements EventFilter {
    private static final int SHOWN_BYTES = 200;
    private static final int MOST_CONNECTIONS = 100;
    private static final int LATEST_CONNECTIONS = 10;
    private static final int INPUTS_PER_CONNECTION = 3;
    private static final int MOST_FAILURES = 10;
    private static final int FAILURES_PER_KIND = 3;
    private static final long LAST_MOMENTS_NS = 100_000_000;
    private static final Set<String> ROUTINE_ERRORS = Set.of("EAGAIN", "EINTR", "ETIMEDOUT", "EINPROGRESS");

    private static final Pattern CONNECTION = Pattern.compile("tcp|udp|unix|socket|pipe|/dev/pts/|/dev/tty");
    private static final Pattern RENAMING = Pattern.compile("close|accept4?|dup[23]?|socket");
    private static final String QUOTED_ELF_MAGIC = "\"\\x7fELF";

    private final ProcessInfo process;
    private final ProcessAncestry lineage;
    private final long from;
    private final long fromNs;
    private final long until;
    private final long untilNs;
    private final long windowStartNs;
    private final Set<EventKey> named;
    private final NavigableSet<Long> older = new TreeSet<>();
    private final NavigableSet<Long> olderTimesNs = new TreeSet<>();
    private final List<Manifest.Stretch> observed;
    private final List<DecodedEvent> events = new ArrayList<>();
    private final Map<EventKey, DecodedEvent> byKey = new HashMap<>();

    RecentEvents(
            IncidentStreams recording,
            ProcessInfo process,
            EventOverview overview,
            Set<EventKey> named,
            List<String> warnings) {
        this.process = process;
        this.lineage = ProcessAncestry.of(recording.manifest(), process.pid());
        this.from = overview.recentFromEvent();
        this.fromNs = overview.recentFromNs();
        this.until = overview.untilEvent();
        this.untilNs = overview.untilNs();
        this.windowStartNs = recording.manifest().startNs();
        this.named = named;
        this.observed = overview.stretches(process.pid()).stream()
                .filter(stretch -> !stretch.isExact())
                .toList();
        named.stream().filter(key -> !key.isObserved()).map(EventKey::event).forEach(older::add);
        named.stream().filter(EventKey::isObserved).map(EventKey::timeNs).forEach(olderTimesNs::add);
        EventWalk.walk(recording, this, SHOWN_BYTES, events::add)
                .forEach(divergence ->
                        warnings.add("events are missing after a divergence in " + divergence.describe()));
        events.stream()
                .filter(event -> !event.kind().equals("note"))
                .forEach(event -> byKey.putIfAbsent(EventKey.of(event), event));
    }

    @Override
    public Optional<Period> observedPeriod() {
        long sinceNs = olderTimesNs.isEmpty() ? fromNs : Math.min(fromNs, olderTimesNs.first());
        return observed.isEmpty() ? Optional.empty() : Optional.of(new Period(sinceNs, untilNs));
    }

    /** The calls of an exact stretch name the descriptors of the observed events after it. */
    private boolean leadsIntoWanted(long startNs, long endNs) {
        Long nextNs = olderTimesNs.ceiling(startNs - windowStartNs);
        return observed.stream().anyMatch(stretch -> stretch.startNs() >= startNs && stretch.startNs() < endNs)
                && (fromNs < endNs - windowStartNs || (nextNs != null && nextNs < endNs - windowStartNs));
    }

    @Override
    public boolean wantsStretch(Manifest.CheckpointInfo start, Manifest.@Nullable CheckpointInfo end) {
        Optional<Long> first = eventsAt(start);
        long last = end == null ? Long.MAX_VALUE : eventsAt(end).orElse(Long.MAX_VALUE);
        if (first.isEmpty()) {
            return lineage.isIn(start)
                    && start.timeNs() <= process.startNs()
                    && (end == null || end.timeNs() >= process.startNs());
        }
        if (first.get() + 1 >= until) {
            return false;
        }
        Long next = older.higher(first.get());
        return last >= from
                || (next != null && next <= last)
                || leadsIntoWanted(start.timeNs(), end == null ? Long.MAX_VALUE : end.timeNs());
    }

    private Optional<Long> eventsAt(Manifest.CheckpointInfo checkpoint) {
        return checkpoint.processes().stream()
                .filter(position -> position.serial() == process.serial())
                .map(Manifest.Position::events)
                .findFirst();
    }

    @Override
    public boolean wantsChild(int pid) {
        return lineage.pids().contains(pid);
    }

    @Override
    public boolean wants(EventHeader header) {
        return header.pid() == process.pid()
                && header.event() < until
                && ((header.isObserved() ? header.timeNs() >= fromNs : header.event() >= from && !header.isRoutine())
                        || named.contains(EventKey.of(header.event(), header.tid(), header.timeNs())));
    }

    List<DecodedEvent> all() {
        return events;
    }

    @Nullable
    DecodedEvent find(EventKey key) {
        return byKey.get(key);
    }

    /** Null also for the loader's read of a library, which is all that some threads ever read. */
    @Nullable
    DecodedEvent findInput(EventKey key) {
        DecodedEvent input = find(key);
        return input != null && input.data() != null && input.data().startsWith(QUOTED_ELF_MAGIC) ? null : input;
    }

    /** For each thread, its last few calls if they are very recent, and otherwise only its last. */
    Map<Integer, List<DecodedEvent>> lastCalls(Predicate<DecodedEvent> isBeforeEnd, long endNs) {
        Map<Integer, List<DecodedEvent>> calls = events.stream()
                .filter(event -> event.kind().equals("call") && isBeforeEnd.test(event))
                .collect(Collectors.groupingBy(DecodedEvent::tid));
        calls.replaceAll((tid, all) -> {
            long recent =
                    all.stream().filter(event -> isJustBefore(event, endNs)).count();
            int count = (int) Math.max(1, Math.min(recent, EventOverview.LAST_CALLS_OF_THREAD));
            return List.copyOf(all.subList(all.size() - count, all.size()));
        });
        return calls;
    }

    /** Whether every call from this one up to a time is known, and none can have given its descriptor another meaning. */
    boolean keepsDescriptor(DecodedEvent call, long untilNs) {
        return call.fd() != null
                && isRecent(call)
                && events.stream()
                        .filter(later -> later.timeNs() >= call.timeNs() && later.timeNs() <= untilNs)
                        .noneMatch(later -> later.lost() != null
                                || (call.fd().equals(later.fd())
                                        && RENAMING.matcher(later.name()).matches()));
    }

    /** Whether every call after it is known too. */
    boolean isRecent(DecodedEvent call) {
        return call.observed() ? call.timeNs() >= fromNs : call.event() >= from;
    }

    static boolean isJustBefore(DecodedEvent event, long endNs) {
        return endNs - event.timeNs() <= LAST_MOMENTS_NS;
    }

    private static boolean isOnConnection(DecodedEvent event) {
        return event.fdName() == null || CONNECTION.matcher(event.fdName()).lookingAt();
    }

    /** The last of each socket, pipe and terminal, and a few more of those that were read most recently. */
    List<DecodedEvent> lastInputs() {
        Map<String, Integer> counts = new HashMap<>();
        List<DecodedEvent> last = new ArrayList<>();
        for (int index = events.size() - 1; index >= 0; index--) {
            DecodedEvent event = events.get(index);
            String key = event.fd() + " " + event.fdName();
            if ("in".equals(event.direction())
                    && isOnConnection(event)
                    && (counts.size() < MOST_CONNECTIONS || counts.containsKey(key))
                    && counts.merge(key, 1, Integer::sum)
                            <= (counts.size() <= LATEST_CONNECTIONS ? INPUTS_PER_CONNECTION : 1)) {
                last.add(0, event);
            }
        }
        return last;
    }

    /** A few of each kind, so that one that happens all the time does not hide the others. */
    List<DecodedEvent> lastFailures() {
        Map<String, Integer> counts = new HashMap<>();
        List<DecodedEvent> last = new ArrayList<>();
        for (int index = events.size() - 1; index >= 0 && last.size() < MOST_FAILURES; index--) {
            DecodedEvent event = events.get(index);
            String error = event.error();
            if (error != null
                    && !ROUTINE_ERRORS.contains(error)
                    && !error.startsWith("ERESTART")
                    && counts.merge(event.name() + " " + error, 1, Integer::sum) <= FAILURES_PER_KIND) {
                last.add(0, event);
            }
        }
        return last;
    }
}

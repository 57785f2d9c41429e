package dev.forensics.report;

import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.debug.events.EventFilter;
import dev.forensics.debug.events.EventHeader;
import dev.forensics.debug.events.EventWalk;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.replay.stream.ProcessAncestry;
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
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Chooses a process's last calls, and some older events by their numbers. */
final class RecentEvents implements EventFilter {
    private static final int SHOWN_BYTES = 200;
    private static final int MOST_CONNECTIONS = 100;
    private static final int LATEST_CONNECTIONS = 10;
    private static final int INPUTS_PER_CONNECTION = 3;
    private static final int MOST_FAILURES = 10;
    private static final int FAILURES_PER_KIND = 3;
    private static final Set<String> ROUTINE_ERRORS = Set.of("EAGAIN", "EINTR", "ETIMEDOUT", "EINPROGRESS");

    private static final Pattern CONNECTION = Pattern.compile("tcp|udp|unix|socket|pipe|/dev/pts/|/dev/tty");
    private static final String QUOTED_ELF_MAGIC = "\"\\x7fELF";

    private final ProcessInfo process;
    private final ProcessAncestry lineage;
    private final long from;
    private final NavigableSet<Long> older;
    private final List<DecodedEvent> events = new ArrayList<>();

    RecentEvents(IncidentStreams recording, ProcessInfo process, long from, Set<Long> older, List<String> warnings) {
        this.process = process;
        this.lineage = ProcessAncestry.of(recording.manifest(), process.pid());
        this.from = from;
        this.older = new TreeSet<>(older);
        EventWalk.walk(recording, this, SHOWN_BYTES, events::add)
                .forEach(divergence ->
                        warnings.add("events are missing after a divergence in " + divergence.describe()));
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
        Long next = older.higher(first.get());
        return last >= from || (next != null && next <= last);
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
                && ((header.event() >= from && !header.isRoutine()) || older.contains(header.event()));
    }

    List<DecodedEvent> all() {
        return events;
    }

    @Nullable
    DecodedEvent numbered(long event) {
        return events.stream()
                .filter(decoded -> decoded.event() == event && !decoded.kind().equals("note"))
                .findFirst()
                .orElse(null);
    }

    /** Null also for the loader's read of a library, which is all that some threads ever read. */
    @Nullable
    DecodedEvent inputNumbered(long event) {
        DecodedEvent input = numbered(event);
        return input != null && input.data() != null && input.data().startsWith(QUOTED_ELF_MAGIC) ? null : input;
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

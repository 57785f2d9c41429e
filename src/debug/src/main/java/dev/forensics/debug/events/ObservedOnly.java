package dev.forensics.debug.events;

import dev.forensics.trace.manifest.Manifest;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Chooses one process's observed events, and of the exact stretches only those that lead into them. */
final class ObservedOnly implements EventFilter {
    private final EventQuery query;

    ObservedOnly(Manifest manifest, int pid, Period period) {
        query = new EventQuery(
                manifest,
                Set.of(pid),
                Set.of(),
                Set.of(),
                Set.of(),
                period.sinceNs(),
                period.untilNs(),
                false,
                false,
                () -> false);
    }

    @Override
    public boolean wantsStretch(Manifest.CheckpointInfo from, Manifest.@Nullable CheckpointInfo to) {
        return query.wantsStretch(from, to)
                && query.manifest().stretches().stream()
                        .anyMatch(stretch -> !stretch.isExact()
                                && stretch.startNs() >= from.timeNs()
                                && (to == null || stretch.startNs() < to.timeNs()));
    }

    @Override
    public boolean wantsChild(int pid) {
        return query.wantsChild(pid);
    }

    @Override
    public boolean wants(EventHeader header) {
        return header.isObserved() && query.wants(header);
    }

    @Override
    public Optional<Period> observedPeriod() {
        return query.observedPeriod();
    }
}

package dev.forensics.daemon.incident;

import dev.forensics.daemon.host.Peer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Chooses what to delete when room is short. Pinned incidents are never chosen.
 *
 * <p>A follow-up, which is a crash soon after another of the same service, takes room only from its own service, and
 * not from the crash that began the series or the first with its signature. Anything else takes room from follow-ups
 * first, and then from the oldest incidents of whoever holds the most. Every list here is oldest first.
 */
final class Eviction {
    private Eviction() {}

    /** Empty if the newcomer cannot be given that much, in which case nothing should be deleted for it. */
    static Optional<List<Incident>> toAdmit(Incident newcomer, List<Incident> stored, long bytes) {
        List<Incident> victims = choose(newcomer.followUp() ? withinReachOf(newcomer, stored) : stored, bytes);
        return size(victims) >= bytes ? Optional.of(victims) : Optional.empty();
    }

    /** Something else has filled the disk, and may be what crashed the services: each keeps its last first crash. */
    static List<Incident> toFreeDisk(List<Incident> stored, long bytes) {
        List<Incident> candidates = new ArrayList<>(stored);
        candidates.removeAll(seriesStarts(stored));
        return choose(candidates, bytes);
    }

    /** As many as there are, if they do not add up to that much. */
    static List<Incident> choose(List<Incident> candidates, long bytes) {
        List<Incident> left = new ArrayList<>(candidates);
        left.removeIf(Incident::pinned);
        List<Incident> victims = new ArrayList<>();
        for (long freed = 0; freed < bytes && !left.isEmpty(); ) {
            List<Incident> followUps = left.stream().filter(Incident::followUp).toList();
            Incident victim = oldestOfLargestHolder(followUps.isEmpty() ? left : followUps);
            left.remove(victim);
            victims.add(victim);
            freed += victim.bytes();
        }
        return victims;
    }

    static long size(Collection<Incident> incidents) {
        return incidents.stream().mapToLong(Incident::bytes).sum();
    }

    private static List<Incident> withinReachOf(Incident followUp, List<Incident> stored) {
        List<Incident> own = new ArrayList<>(stored);
        own.removeIf(incident -> !incident.source().equals(followUp.source()));
        List<Incident> kept = new ArrayList<>(seriesStarts(own));
        own.stream()
                .filter(incident -> incident.signature().equals(followUp.signature()))
                .findFirst()
                .ifPresent(kept::add);
        own.removeAll(kept);
        return own;
    }

    private static Collection<Incident> seriesStarts(List<Incident> stored) {
        return stored.stream()
                .filter(incident -> !incident.followUp() && !incident.wasAskedFor())
                .collect(Collectors.toMap(Incident::source, incident -> incident, (older, newer) -> newer))
                .values();
    }

    /** An ordinary user is one holder, however many names their services have. */
    private static Incident oldestOfLargestHolder(List<Incident> incidents) {
        Map<String, List<Incident>> holders = incidents.stream()
                .collect(Collectors.groupingBy(
                        incident -> Peer.isAdministrator(incident.owner())
                                ? incident.source()
                                : String.valueOf(incident.owner()),
                        LinkedHashMap::new,
                        Collectors.toList()));
        return Collections.max(holders.values(), Comparator.comparingLong(Eviction::size))
                .get(0);
    }
}

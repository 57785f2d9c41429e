package dev.forensics.daemon.incident;

import dev.forensics.daemon.host.Peer;
import dev.forensics.trace.manifest.ContainerIdentity;
import dev.forensics.trace.manifest.Manifest.Trigger;
import dev.forensics.trace.status.StoredIncident;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Chooses what to delete when room is short. Pinned incidents are never chosen.
 *
 * <p>A follow-up, which is a crash soon after another of the same service, takes room only from its own service, and
 * not from the crash that began the series or the first with its signature. Anything else takes room from follow-ups
 * first, and then from the oldest incidents of whoever holds the most. A match of the output takes none from a snapshot or a first
 * crash.
 *
 * <p>Before all that, anything may take room from an incident that is safe in the store. One that has yet to get
 * there goes last among those of its holder, but never at another holder's cost. Every list here is oldest first.
 */
final class Eviction {
    private Eviction() {}

    /** Empty if the newcomer cannot be given that much, in which case nothing should be deleted for it. */
    static Optional<List<StoredIncident>> toAdmit(StoredIncident newcomer, List<StoredIncident> stored, long bytes) {
        List<StoredIncident> candidates = new ArrayList<>(stored);
        if (isOutput(newcomer)) {
            candidates.removeIf(other -> !isOutput(other) && !other.followUp());
        }
        List<StoredIncident> victims = choose(
                andUploaded(newcomer.followUp() ? withinReachOf(newcomer, candidates) : candidates, stored), bytes);
        return size(victims) >= bytes ? Optional.of(victims) : Optional.empty();
    }

    /** Something else has filled the disk, and may be what crashed the services: each keeps its last first crash. */
    static List<StoredIncident> toFreeDisk(List<StoredIncident> stored, long bytes) {
        List<StoredIncident> candidates = new ArrayList<>(stored);
        candidates.removeAll(seriesStarts(stored));
        return choose(andUploaded(candidates, stored), bytes);
    }

    private static List<StoredIncident> andUploaded(List<StoredIncident> candidates, List<StoredIncident> stored) {
        Set<StoredIncident> chosen = new HashSet<>(candidates);
        return stored.stream()
                .filter(incident -> incident.wasUploaded() || chosen.contains(incident))
                .toList();
    }

    /** Those that pass, or all if none does. */
    private static List<StoredIncident> preferring(List<StoredIncident> all, Predicate<StoredIncident> test) {
        List<StoredIncident> preferred = all.stream().filter(test).toList();
        return preferred.isEmpty() ? all : preferred;
    }

    /** As many as there are, if they do not add up to that much. */
    static List<StoredIncident> choose(List<StoredIncident> candidates, long bytes) {
        List<StoredIncident> left = new ArrayList<>(candidates);
        left.removeIf(StoredIncident::pinned);
        List<StoredIncident> victims = new ArrayList<>();
        for (long freed = 0; freed < bytes && !left.isEmpty(); ) {
            List<StoredIncident> cheapest = preferring(
                    preferring(left, StoredIncident::wasUploaded),
                    incident -> incident.followUp() && !incident.awaitsUpload());
            List<StoredIncident> held = preferring(ofLargestHolder(cheapest), incident -> !incident.awaitsUpload());
            StoredIncident victim = preferring(held, StoredIncident::followUp).get(0);
            left.remove(victim);
            victims.add(victim);
            freed += victim.bytes();
        }
        return victims;
    }

    private static boolean isOutput(StoredIncident incident) {
        return incident.trigger().equals(Trigger.OUTPUT);
    }

    static long size(Collection<StoredIncident> incidents) {
        return incidents.stream().mapToLong(StoredIncident::bytes).sum();
    }

    private static List<StoredIncident> withinReachOf(StoredIncident followUp, List<StoredIncident> stored) {
        List<StoredIncident> own = new ArrayList<>(stored);
        own.removeIf(incident -> !incident.source().equals(followUp.source()));
        List<StoredIncident> kept = new ArrayList<>(seriesStarts(own));
        own.stream()
                .filter(incident -> incident.signature().equals(followUp.signature()))
                .findFirst()
                .ifPresent(kept::add);
        own.removeAll(kept);
        return own;
    }

    private static Collection<StoredIncident> seriesStarts(List<StoredIncident> stored) {
        return stored.stream()
                .filter(incident -> !incident.followUp() && !incident.wasAskedFor())
                .collect(Collectors.toMap(
                        incident -> RateLimit.account(incident.source(), incident.trigger()),
                        incident -> incident,
                        (older, newer) -> newer))
                .values();
    }

    /** An ordinary user is one holder, however many names their services have, and so is a namespace of pods. */
    private static String holderOf(StoredIncident incident) {
        ContainerIdentity container = incident.container();
        if (container != null && container.isInPod()) {
            return "namespace " + container.namespace();
        }
        return Peer.isAdministrator(incident.owner()) ? incident.source() : String.valueOf(incident.owner());
    }

    private static List<StoredIncident> ofLargestHolder(List<StoredIncident> incidents) {
        Map<String, List<StoredIncident>> holders = incidents.stream()
                .collect(Collectors.groupingBy(Eviction::holderOf, LinkedHashMap::new, Collectors.toList()));
        return Collections.max(holders.values(), Comparator.comparingLong(Eviction::size));
    }
}

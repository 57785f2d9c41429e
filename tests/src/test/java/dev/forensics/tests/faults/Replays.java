package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.ForensicsException;
import dev.forensics.replay.ReplayResult;
import dev.forensics.replay.engine.Divergence;
import dev.forensics.tests.support.Replayed;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.Stretch;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/** Replays a storm's incidents while it goes on, and keeps count of what that has shown for each service. */
final class Replays {
    private final List<String> misses = new ArrayList<>();
    private final Map<String, Tally> tallies = new TreeMap<>();
    private CompletableFuture<?> underWay = CompletableFuture.completedFuture(true);

    private static final class Tally {
        int incidents;
        long events;
        int checkpointsVerified;
        /** The starts of exact stretches that follow an observed one. Windows overlap. */
        final Set<Long> returns = new HashSet<>();
    }

    /** Those that are faithful are deleted. */
    void begin(List<Path> incidents, String after) {
        underWay.join();
        underWay = CompletableFuture.runAsync(
                () -> incidents.forEach(incident -> replay(incident, after)), task -> new Thread(task).start());
    }

    void await() {
        underWay.join();
    }

    static Manifest manifestOf(Path incident) {
        try (IncidentFile file = IncidentFile.open(incident)) {
            return Manifest.decode(file.manifest());
        }
    }

    private void replay(Path incident, String after) {
        Manifest manifest = manifestOf(incident);
        List<String> problems = List.of();
        try {
            if (manifest.stretches().stream().anyMatch(Stretch::isExact)) {
                ReplayResult result = Replayed.of(incident).result();
                problems =
                        result.divergences().stream().map(Divergence::describe).toList();
                count(manifest, result);
            }
        } catch (ForensicsException e) {
            problems = List.of(String.valueOf(e.getMessage()));
        }
        for (String problem : problems) {
            misses.add("after " + after + ", " + incident + ": " + problem);
            System.out.println(misses.get(misses.size() - 1));
        }
        if (problems.isEmpty()) {
            assertThat(incident.toFile().delete()).isTrue();
        }
    }

    private void count(Manifest manifest, ReplayResult result) {
        Tally tally = tallies.computeIfAbsent(manifest.service(), unused -> new Tally());
        tally.incidents++;
        tally.events += result.events();
        tally.checkpointsVerified += result.checkpointsVerified();
        for (Stretch stretch : manifest.stretches()) {
            if (!stretch.isExact()) {
                manifest.stretches().stream()
                        .filter(next -> next.isExact() && next.stream() == stretch.stream())
                        .filter(next -> next.startNs() == stretch.endNs() && result.events() > 0)
                        .forEach(next -> tally.returns.add(next.startNs()));
            }
        }
    }

    /** Whether a return to exactness has been replayed, and memory has been compared at a checkpoint. */
    boolean haveTested(String service) {
        underWay.join();
        Tally tally = tallies.getOrDefault(service, new Tally());
        return !tally.returns.isEmpty() && tally.checkpointsVerified > 0;
    }

    void assertAllFaithful() {
        underWay.join();
        assertThat(misses).isEmpty();
    }

    void print() {
        underWay.join();
        tallies.forEach((service, tally) -> System.out.printf(
                "%s: %d incidents replayed, with %d events, %d checkpoints verified and %d returns to exactness%n",
                service, tally.incidents, tally.events, tally.checkpointsVerified, tally.returns.size()));
    }
}

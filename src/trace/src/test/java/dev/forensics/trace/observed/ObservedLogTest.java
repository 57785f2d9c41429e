package dev.forensics.trace.observed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.ring.Ring;
import dev.forensics.trace.ring.RingLimits;
import dev.forensics.trace.ring.RingSnapshot;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Threads' records lie in chunks that overlap in any way, and must still come out in the order of their times. */
class ObservedLogTest {
    private static final int THREADS = 7;
    private static final int CALL_BYTES = ObservedChunk.RECORD_HEADER_BYTES + 16;
    private static final long START_NS = 1000;

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8})
    void anyRangeComesInOrderBothWays(long seed) {
        Random random = new Random(seed);
        List<ObservedEvent.Origin> written = new ArrayList<>();
        try (IncidentFile file = write(random, written)) {
            ObservedLog log = new ObservedLog(file);
            long lastNs = written.stream()
                    .mapToLong(ObservedEvent.Origin::timeNs)
                    .max()
                    .orElseThrow();
            for (int range = 0; range < 20; range++) {
                long fromNs = range == 0 ? 0 : random.nextLong(lastNs);
                long toNs = range == 0 ? Long.MAX_VALUE : random.nextLong(fromNs, lastNs + 1);
                Set<ObservedEvent.Origin> due = written.stream()
                        .filter(origin -> origin.timeNs() >= Math.max(fromNs, START_NS) && origin.timeNs() <= toNs)
                        .collect(Collectors.toSet());
                Comparator<ObservedEvent.Origin> order = Comparator.comparingLong(ObservedEvent.Origin::timeNs)
                        .thenComparingInt(ObservedEvent.Origin::sequence);
                assertHolds(log.forwards(fromNs, toNs), due, order);
                assertHolds(log.backwards(fromNs, toNs), due, order.reversed());
            }
        }
    }

    private static void assertHolds(
            Iterable<ObservedEvent> events, Set<ObservedEvent.Origin> due, Comparator<ObservedEvent.Origin> order) {
        List<ObservedEvent.Origin> found = new ArrayList<>();
        events.forEach(event -> found.add(event.origin()));
        assertThat(found).hasSameSizeAs(due).isSortedAccordingTo(order);
        assertThat(Set.copyOf(found).equals(due)).as("the same events").isTrue();
    }

    /** Each thread has a pace of its own, and often logs twice at one time. */
    private IncidentFile write(Random random, List<ObservedEvent.Origin> written) {
        long[] timesNs = new long[THREADS];
        int[] sequences = new int[THREADS];
        Path path = directory.resolve("observed.incident");
        try (Ring ring =
                Ring.open(directory.resolve("ring"), new RingLimits(Long.MAX_VALUE, Long.MAX_VALUE, Long.MAX_VALUE))) {
            ring.beginSegment(0, 0);
            for (int chunk = 0; chunk < 60; chunk++) {
                long stream = random.nextInt(2);
                ByteBuffer payload = ByteBuffer.allocate(1 << 13).order(ByteOrder.LITTLE_ENDIAN);
                for (int runs = 1 + random.nextInt(3); runs > 0; runs--) {
                    int thread = random.nextInt(THREADS);
                    int count = random.nextInt(40);
                    payload.putLong(thread).putInt(count * CALL_BYTES);
                    for (int i = 0; i < count; i++) {
                        timesNs[thread] += random.nextInt(3) * 5L * (thread + 1);
                        written.add(
                                new ObservedEvent.Origin(stream, thread, thread, sequences[thread], timesNs[thread]));
                        payload.putChar((char) CALL_BYTES)
                                .put((byte) ObservedChunk.CALL)
                                .put((byte) 0)
                                .putInt(thread)
                                .putInt(sequences[thread]++)
                                .putLong(timesNs[thread])
                                .put(new byte[16]);
                    }
                }
                ring.append(0, ChunkKind.OBSERVED, stream, Arrays.copyOf(payload.array(), payload.position()));
            }
            Manifest.Host host = new Manifest.Host("", "", "", List.of(), Collections.nCopies(8, 0), 0);
            try (RingSnapshot snapshot = ring.snapshot()) {
                snapshot.writeIncident(
                        path,
                        new Manifest(
                                        "",
                                        Manifest.Trigger.SNAPSHOT,
                                        host,
                                        START_NS,
                                        Long.MAX_VALUE,
                                        false,
                                        List.of(),
                                        List.of(),
                                        List.of(),
                                        List.of(),
                                        List.of(),
                                        null)
                                .encode());
            }
        }
        return IncidentFile.open(path);
    }
}

package dev.forensics.trace.ring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.trace.disk.Binary;
import dev.forensics.trace.disk.Disk;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.page.PageImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/** Random histories, held against a model that never forgets anything. */
class RingModelTest {
    private static final int SPACES = 3;
    private static final int PAGES = 150;
    private static final long WINDOW_NS = 25;
    private static final RingLimits LIMITS = new RingLimits(WINDOW_NS, Long.MAX_VALUE, Long.MAX_VALUE);

    private final List<List<Step>> segments = new ArrayList<>();
    private int firstSegment;

    /** The longs are addresses or ranges. */
    private record Step(ChunkKind kind, long owner, long[] longs, byte[] payload) {}

    @Property(tries = 12, seed = "1", shrinking = ShrinkingMode.OFF)
    void incidentsMatchTheModel(@ForAll long seed) throws IOException {
        segments.clear();
        firstSegment = 0;
        Random random = new Random(seed);
        Path directory = Files.createTempDirectory("ring-model");
        try {
            for (int life = 0; life < 3; life++) {
                try (Ring ring = Ring.open(directory.resolve("ring"), LIMITS)) {
                    assertThat(ring.nextSegment()).isEqualTo(segments.size());
                    for (int i = 0; i < 4; i++) {
                        runSegment(ring, random);
                    }
                    assertThat(ring.usage().firstSegment()).isEqualTo(firstSegment);
                    try (IncidentFile incident = RingSamples.seal(ring, directory.resolve("incident"))) {
                        compare(incident, random);
                    }
                }
            }
        } finally {
            Disk.deleteTree(directory);
        }
    }

    private void runSegment(Ring ring, Random random) {
        int newest = segments.size();
        ring.beginSegment(newest, newest * 10L);
        segments.add(new ArrayList<>());
        int[] segmentOf =
                random.ints(SPACES, Math.max(0, newest - 1), newest + 1).toArray();
        for (int i = random.nextInt(14); i > 0; i--) {
            int owner = random.nextInt(SPACES);
            segmentOf[owner] = random.nextBoolean() ? newest : segmentOf[owner];
            segments.get(segmentOf[owner]).add(append(ring, segmentOf[owner], owner, random));
        }
        if (random.nextInt(3) > 0) {
            long nowNs = newest * 10L + random.nextInt(30);
            int firstOpen = newest - random.nextInt(2);
            ring.evict(nowNs, firstOpen);
            while (firstSegment < firstOpen && (firstSegment + 1) * 10L <= nowNs - WINDOW_NS) {
                firstSegment++;
            }
        }
    }

    private static Step append(Ring ring, int segment, long owner, Random random) {
        int choice = random.nextInt(6);
        if (choice == 0) {
            long[] ranges = ranges(random);
            ring.retainPages(segment, owner, ranges);
            return new Step(ChunkKind.RETAIN, owner, ranges, Binary.toBytes(ranges));
        }
        if (choice == 1) {
            byte[] events = RingSamples.noise(random.nextLong(), random.nextInt(300_000));
            ring.append(segment, ChunkKind.EVENTS, owner, events);
            return new Step(ChunkKind.EVENTS, owner, new long[0], events);
        }
        int count = 1 + random.nextInt(60);
        long[] addresses = random.nextBoolean()
                ? RingSamples.adjacent(random.nextInt(PAGES - count), count)
                : random.longs(count, 0, PAGES)
                        .map(page -> page * RingSamples.PAGE)
                        .toArray();
        byte[] pages = RingSamples.noise(random.nextLong(), count * RingSamples.PAGE);
        ring.appendPages(segment, owner, addresses, pages);
        return new Step(ChunkKind.PAGES, owner, addresses, pages);
    }

    private static long[] ranges(Random random) {
        return random.longs(2L * random.nextInt(4), 0, PAGES + 1)
                .sorted()
                .map(page -> page * RingSamples.PAGE)
                .toArray();
    }

    private void compare(IncidentFile incident, Random random) {
        List<Step> all = segments.stream().flatMap(List::stream).toList();
        int evicted =
                segments.subList(0, firstSegment).stream().mapToInt(List::size).sum();
        int base = (int) incident.chunks().stream()
                .filter(chunk -> chunk.segment() == ChunkRef.BASE_SEGMENT)
                .count();
        assertThat(incident.chunks()).hasSize(base + all.size() - evicted);
        for (int i = evicted; i < all.size(); i++) {
            ChunkRef chunk = incident.chunks().get(base + i - evicted);
            assertThat(chunk.kind()).isEqualTo(all.get(i).kind);
            assertThat(chunk.stream()).isEqualTo(all.get(i).owner);
            assertThat(Arrays.mismatch(incident.read(chunk), all.get(i).payload))
                    .isEqualTo(-1);
        }
        for (long space = 0; space < SPACES; space++) {
            // Images are compared only after later and earlier ones were made, which must not change them.
            int[] points = {evicted, random.nextInt(evicted, all.size() + 1), all.size(), evicted};
            List<PageImage> images = new ArrayList<>();
            for (int point : points) {
                images.add(incident.pages(space, base + point - evicted));
            }
            for (int i = 0; i < points.length; i++) {
                compare(images.get(i), stampsAfter(all.subList(0, points[i]), space), ranges(random));
            }
        }
    }

    private static void compare(PageImage image, Map<Long, Long> expected, long[] ranges) {
        assertThat(RingSamples.stamps(image, RingSamples.EVERYTHING)).isEqualTo(expected);
        byte[] page = new byte[RingSamples.PAGE];
        for (long address : RingSamples.adjacent(0, PAGES)) {
            Long stamp = image.read(address, page, 0) ? Binary.wrap(page).getLong() : null;
            assertThat(stamp).isEqualTo(expected.get(address));
        }
        expected.keySet().removeIf(address -> !isInside(address, ranges));
        assertThat(RingSamples.stamps(image, ranges)).isEqualTo(expected);
    }

    private static Map<Long, Long> stampsAfter(List<Step> steps, long space) {
        Map<Long, Long> stamps = new TreeMap<>();
        for (Step step : steps) {
            if (step.owner == space && step.kind == ChunkKind.RETAIN) {
                stamps.keySet().removeIf(address -> !isInside(address, step.longs));
            } else if (step.owner == space) {
                for (int i = 0; i < step.longs.length; i++) {
                    stamps.put(step.longs[i], Binary.wrap(step.payload).getLong(i * RingSamples.PAGE));
                }
            }
        }
        return stamps;
    }

    private static boolean isInside(long address, long[] ranges) {
        return Arrays.stream(ranges).filter(bound -> bound <= address).count() % 2 == 1;
    }
}

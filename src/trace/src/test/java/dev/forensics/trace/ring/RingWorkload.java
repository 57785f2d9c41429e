package dev.forensics.trace.ring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forensics.trace.disk.Binary;
import dev.forensics.trace.disk.Disk;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A history that can be checked from any segment on, and a program that writes it until it is killed or the disk fills. */
final class RingWorkload {
    static final RingLimits LIMITS = new RingLimits(2, Long.MAX_VALUE, Long.MAX_VALUE);

    private static final int PAGES = 64;

    private RingWorkload() {}

    public static void main(String[] arguments) throws IOException {
        Path directory = Path.of(arguments[1]);
        if (arguments[0].equals("fill")) {
            fill(directory, Path.of(arguments[2]));
            return;
        }
        try (Ring ring = Ring.open(directory.resolve("ring"), LIMITS)) {
            long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(60);
            while (System.nanoTime() < deadline) {
                int segment = writeSegment(ring, directory);
                System.out.println(segment);
                ring.evict(segment, segment);
                if (segment % 3 == 0) {
                    RingSamples.seal(ring, directory.resolve("incidents/" + segment))
                            .close();
                }
            }
        }
    }

    static int writeSegment(Ring ring, Path scratch) throws IOException {
        int segment = ring.nextSegment();
        ring.beginSegment(segment, segment);
        byte[] pages = RingSamples.noise(segment, PAGES * RingSamples.PAGE);
        for (int i = 0; i < PAGES; i++) {
            Binary.wrap(pages).putLong(i * RingSamples.PAGE, segment);
        }
        ring.appendPages(segment, 1, RingSamples.adjacent(0, PAGES), pages);
        RingSamples.addFile(ring, segment, segment, scratch, RingSamples.noise(segment, 300_000));
        ring.append(segment, ChunkKind.EVENTS, 1, RingSamples.noise(segment, 400_000));
        return segment;
    }

    /** Returns the segments that are complete. */
    static List<Integer> check(IncidentFile incident) {
        List<Integer> complete = new ArrayList<>();
        for (ChunkRef chunk : incident.chunks()) {
            int segment = chunk.segment();
            if (chunk.kind() == ChunkKind.EVENTS) {
                assertThat(Arrays.mismatch(incident.read(chunk), RingSamples.noise(segment, 400_000)))
                        .isEqualTo(-1);
                assertThat(Arrays.mismatch(
                                RingSamples.content(incident.file(segment)), RingSamples.noise(segment, 300_000)))
                        .isEqualTo(-1);
                complete.add(segment);
            } else {
                Collection<Long> stamps = RingSamples.stamps(
                                incident.pages(1, chunk.index() + 1), RingSamples.EVERYTHING)
                        .values();
                assertThat(stamps).hasSize(PAGES);
                assertThat(new HashSet<>(stamps)).hasSize(1);
                if (segment == ChunkRef.BASE_SEGMENT) {
                    assertThat(stamps.iterator().next())
                            .isLessThan(incident.chunks().get(1).segment());
                }
            }
        }
        return complete;
    }

    private static void fill(Path small, Path roomy) throws IOException {
        try (Ring ring = Ring.open(small.resolve("ring"), LIMITS)) {
            int[] last = {-1};
            assertThatThrownBy(() -> {
                        while (last[0] < 100) {
                            last[0] = writeSegment(ring, roomy);
                        }
                    })
                    .isInstanceOf(RingFullException.class);
            // Someone else now takes the last byte.
            assertThatThrownBy(() -> Files.write(small.resolve("other"), new byte[32 << 20]))
                    .isInstanceOf(IOException.class);
            assertThatThrownBy(() -> ring.append(last[0], ChunkKind.EVENTS, 1, RingSamples.noise(0, 2 << 20)))
                    .isInstanceOf(RingFullException.class);
            assertThatThrownBy(() -> ring.evict(last[0], last[0])).isInstanceOf(RingFullException.class);
            assertThatThrownBy(() -> RingSamples.seal(ring, small.resolve("incident")))
                    .hasMessageContaining("cannot write");
            assertThat(Disk.list(small)).map(Disk::name).containsExactly("other", "ring");
            try (IncidentFile incident = RingSamples.seal(ring, roomy.resolve("incident"))) {
                assertThat(check(incident)).isNotEmpty().hasSize(last[0] + 1);
            }
            Files.delete(small.resolve("other"));
            ring.evict(last[0], last[0]);
            int next = writeSegment(ring, roomy);
            try (IncidentFile incident = RingSamples.seal(ring, roomy.resolve("incident"))) {
                assertThat(check(incident)).containsExactly(last[0] - 2, last[0] - 1, last[0], next);
            }
        }
    }
}

package dev.forensics.trace.ring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forensics.trace.disk.Binary;
import dev.forensics.trace.disk.DataFile;
import dev.forensics.trace.disk.Disk;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.incident.IncidentFile;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RingTest {
    private static final int MIB = 1 << 20;

    @TempDir
    Path directory;

    private Ring open(RingLimits limits) {
        return Ring.open(directory.resolve("ring"), limits);
    }

    private IncidentFile seal(Ring ring) {
        return RingSamples.seal(ring, directory.resolve("incident"));
    }

    @Test
    void payloadsOfEverySizeComeBack() throws IOException {
        List<byte[]> payloads =
                List.of(new byte[0], new byte[64 * MIB], RingSamples.noise(1, 64 * MIB), RingSamples.noise(2, 7));
        try (Ring ring = open(RingSamples.UNLIMITED)) {
            ring.beginSegment(0, 0);
            payloads.forEach(payload -> ring.append(0, ChunkKind.CHECKPOINT, 5, payload));
            assertThatThrownBy(() -> ring.append(0, ChunkKind.EVENTS, 5, new byte[64 * MIB + 1]))
                    .hasMessageContaining("64 MiB");
            try (IncidentFile incident = seal(ring)) {
                assertThat(incident.manifest()).isEqualTo(RingSamples.MANIFEST);
                assertThat(incident.chunks()).hasSameSizeAs(payloads);
                for (ChunkRef chunk : incident.chunks()) {
                    assertThat(Arrays.mismatch(incident.read(chunk), payloads.get(chunk.index())))
                            .isEqualTo(-1);
                }
            }
        }
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(directory.resolve("incident"))))
                .isEqualTo("rw-------");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(directory.resolve("ring"))))
                .isEqualTo("rwx------");
    }

    @Test
    void aLaterWriterCanReleaseThePagesOfTheBaseImageAndOfTheSegments() {
        RingLimits noWindow = new RingLimits(0, Long.MAX_VALUE, Long.MAX_VALUE);
        try (Ring ring = open(noWindow)) {
            for (int segment = 0; segment < 2; segment++) {
                ring.beginSegment(segment, segment);
                ring.evict(segment, segment);
                ring.appendPages(
                        segment, segment, RingSamples.adjacent(0, 4), RingSamples.noise(segment, 4 * RingSamples.PAGE));
            }
        }
        try (Ring ring = open(noWindow)) {
            ring.beginSegment(2, 2);
            ring.releaseAllPages(2);
            ring.appendPages(2, 2, RingSamples.adjacent(0, 4), RingSamples.noise(2, 4 * RingSamples.PAGE));
            assertThat(spacesIn(ring)).containsExactly(0L, 1L, 2L);
            ring.beginSegment(3, 3);
            ring.evict(3, 3);
            assertThat(spacesIn(ring)).containsExactly(2L);
        }
    }

    private List<Long> spacesIn(Ring ring) {
        try (IncidentFile incident = seal(ring)) {
            return incident.chunks().stream()
                    .filter(chunk -> chunk.kind() == ChunkKind.PAGES)
                    .map(ChunkRef::stream)
                    .toList();
        }
    }

    @Test
    void filesAreKeptOnceAndOnlyWhileUsed() throws IOException {
        byte[] library = RingSamples.noise(1, 600_000);
        try (Ring ring = open(new RingLimits(0, Long.MAX_VALUE, MIB))) {
            ring.beginSegment(0, 0);
            RingSamples.addFile(ring, 0, 1, directory, library);
            RingSamples.addFile(ring, 0, 2, directory, library);
            assertThat(ring.usage().fileBytes()).isBetween(600_000L, 610_000L);
            assertThatThrownBy(() -> RingSamples.addFile(ring, 0, 2, directory, new byte[1]))
                    .hasMessageContaining("other content");
            assertThatThrownBy(() -> RingSamples.addFile(ring, 0, 3, directory, RingSamples.noise(2, 600_000)))
                    .isInstanceOf(RingFullException.class);
            ring.beginSegment(1, 1);
            ring.useFile(1, 2);
            ring.evict(1, 1);
            try (IncidentFile incident = seal(ring)) {
                assertThat(incident.fileIds()).containsExactly(2L);
                assertThat(RingSamples.content(incident.file(2))).isEqualTo(library);
            }
            ring.beginSegment(2, 2);
            ring.evict(2, 2);
            assertThatThrownBy(() -> ring.useFile(2, 2)).hasMessageContaining("not in the ring");
            assertThat(ring.usage().fileBytes()).isZero();
        }
    }

    @Test
    void holesAndShortSourcesReadAsZeros() throws IOException {
        Path sparse = directory.resolve("sparse");
        try (DataFile file = DataFile.forWriting(sparse)) {
            file.write(5L * MIB + 99, new byte[] {1, 2, 3}, 0, 3);
        }
        byte[] expected = new byte[8 * MIB];
        System.arraycopy(new byte[] {1, 2, 3}, 0, expected, 5 * MIB - 1, 3);
        try (Ring ring = open(RingSamples.UNLIMITED);
                FileChannel source = FileChannel.open(sparse)) {
            ring.beginSegment(0, 0);
            ring.addFile(0, 1, source, 100, expected.length);
            try (IncidentFile incident = seal(ring)) {
                assertThat(incident.size()).isLessThan(2000);
                byte[] read = RingSamples.noise(1, expected.length + 9);
                incident.file(1).read(0, read, 0, read.length);
                assertThat(Arrays.mismatch(read, Arrays.copyOf(expected, read.length)))
                        .isEqualTo(-1);
                incident.file(1).copyTo(directory.resolve("copy"));
                assertThat(Arrays.mismatch(Files.readAllBytes(directory.resolve("copy")), expected))
                        .isEqualTo(-1);
            }
        }
    }

    @Test
    void aSnapshotOutlastsAppendsEvictionAndClearing() throws IOException {
        try (Ring ring = open(new RingLimits(0, Long.MAX_VALUE, Long.MAX_VALUE))) {
            ring.beginSegment(0, 0);
            ring.append(0, ChunkKind.NOTE, 0, new byte[] {1});
            try (RingSnapshot snapshot = ring.snapshot()) {
                ring.append(0, ChunkKind.NOTE, 0, new byte[] {2});
                ring.beginSegment(1, 1);
                ring.evict(9, 1);
                assertThat(ring.usage().firstSegment()).isZero();
                ring.clear();
                assertThat(CompletableFuture.supplyAsync(snapshot::notes).join())
                        .containsExactly(new byte[] {1});
            }
            assertThat(Disk.list(directory.resolve("ring")))
                    .map(Disk::name)
                    .containsExactly("generation-0000000002", "lock");
            assertThat(ring.nextSegment()).isEqualTo(2);
            try (IncidentFile incident = seal(ring)) {
                assertThat(incident.chunks()).isEmpty();
            }
        }
    }

    @Test
    void diskAndMappingsStayBounded() throws IOException {
        try (Ring ring = open(new RingLimits(1000, MIB, 2 * MIB))) {
            for (int segment = 0; segment < 60; segment++) {
                ring.beginSegment(segment, segment);
                ring.appendPages(
                        segment,
                        segment / 2,
                        RingSamples.adjacent(segment, 64),
                        RingSamples.noise(segment, 64 * RingSamples.PAGE));
                ring.retainPages(segment, segment / 2 - 1, new long[0]);
                ring.evict(segment, segment);
                assertThat(ring.overBudget()).isFalse();
                assertThat(ring.usage().baseBytes()).isLessThan(MIB);
            }
            assertThat(ring.usage().shortfall()).contains("max-ring-size");
            assertThat(Files.size(directory.resolve("ring/generation-0000000001/base.pages")))
                    .isLessThan(MIB);
            assertThat(Disk.list(directory.resolve("ring/generation-0000000001/segments")))
                    .hasSize(3);
            assertThat(Files.readAllLines(Path.of("/proc/self/maps")).stream()
                            .filter(line -> line.contains(directory.toString())))
                    .hasSizeLessThan(30);
        }
    }

    @Test
    void anOversizedSpaceBlocksEvictionOnlyUntilItIsGivenUp() {
        try (Ring ring = open(new RingLimits(10, Long.MAX_VALUE, 10 * RingSamples.PAGE))) {
            ring.beginSegment(0, 0);
            ring.appendPages(0, 1, RingSamples.adjacent(0, 11), RingSamples.noise(1, 11 * RingSamples.PAGE));
            ring.beginSegment(1, 10);
            assertThatThrownBy(() -> ring.evict(20, 1)).isInstanceOf(RingFullException.class);
            assertThat(ring.usage().shortfall()).contains("max-base-size");
            try (IncidentFile incident = seal(ring)) {
                assertThat(RingSamples.stamps(incident.pages(1, 1), RingSamples.EVERYTHING))
                        .hasSize(11);
            }
            ring.retainPages(1, 1, new long[0]);
            ring.beginSegment(2, 21);
            ring.evict(21, 2);
            assertThat(ring.usage().firstSegment()).isEqualTo(2);
            ring.evict(31, 2);
            assertThat(ring.usage().shortfall()).isNull();
        }
    }

    @Test
    void aFoldThatFailsChangesNothing() throws IOException {
        try (Ring ring = open(new RingLimits(0, Long.MAX_VALUE, Long.MAX_VALUE))) {
            for (int segment = 0; segment < 3; segment++) {
                ring.beginSegment(segment, segment);
                ring.appendPages(segment, 1, new long[] {0}, Arrays.copyOf(Binary.toBytes(segment), RingSamples.PAGE));
            }
            ring.evict(1, 2);
            // The pages get written, and then the index cannot be.
            Files.createDirectory(directory.resolve("ring/generation-0000000001/base.index.new"));
            assertThatThrownBy(() -> ring.evict(2, 2)).isInstanceOf(RingFullException.class);
            try (IncidentFile incident = seal(ring)) {
                assertThat(RingSamples.stamps(incident.pages(1, 1), RingSamples.EVERYTHING))
                        .isEqualTo(Map.of(0L, 0L));
            }
            ring.evict(2, 2);
            try (IncidentFile incident = seal(ring)) {
                assertThat(RingSamples.stamps(incident.pages(1, 1), RingSamples.EVERYTHING))
                        .isEqualTo(Map.of(0L, 1L));
            }
        }
    }

    @Test
    void anOpenRingIsLocked() {
        try (Ring ring = open(RingSamples.UNLIMITED)) {
            ring.beginSegment(0, 0);
            assertThatThrownBy(() -> open(RingSamples.UNLIMITED)).hasMessageContaining("in use");
            assertThatThrownBy(() -> Ring.delete(directory.resolve("ring"))).hasMessageContaining("in use");
        }
        Ring.delete(directory.resolve("ring"));
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void anUnwritableTargetIsNamed() {
        try (Ring ring = open(RingSamples.UNLIMITED)) {
            assertThatThrownBy(() -> RingSamples.seal(ring, directory.resolve("no/such")))
                    .hasMessageEndingWith("no/such: No such file or directory");
            assertThatThrownBy(() -> RingSamples.seal(ring, directory)).hasMessageContaining("not a regular file");
        }
    }
}

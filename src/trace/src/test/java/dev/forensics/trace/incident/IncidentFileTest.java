package dev.forensics.trace.incident;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.disk.DataFile;
import dev.forensics.trace.frame.ChunkKind;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.frame.FrameHeader;
import dev.forensics.trace.frame.FrameType;
import dev.forensics.trace.page.PageImage;
import dev.forensics.trace.ring.Ring;
import dev.forensics.trace.ring.RingLimits;
import dev.forensics.trace.ring.RingSamples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IncidentFileTest {
    private static final int CHUNKS = 5;

    @TempDir
    Path directory;

    private Path original;
    private Path altered;
    private byte[] bytes;

    /** A small incident with every type of frame. */
    @BeforeEach
    void record() throws IOException {
        original = directory.resolve("original");
        altered = directory.resolve("altered");
        try (Ring ring = Ring.open(directory.resolve("ring"), new RingLimits(0, Long.MAX_VALUE, Long.MAX_VALUE))) {
            ring.beginSegment(0, 0);
            ring.appendPages(0, 1, RingSamples.adjacent(1, 2), new byte[2 * RingSamples.PAGE]);
            ring.beginSegment(1, 1);
            RingSamples.addFile(ring, 1, 7, directory, RingSamples.noise(1, 40));
            ring.append(1, ChunkKind.EVENTS, 1, RingSamples.noise(2, 30));
            ring.appendPages(1, 1, RingSamples.adjacent(2, 2), new byte[2 * RingSamples.PAGE]);
            ring.retainPages(1, 1, new long[] {2 * RingSamples.PAGE, 9 * RingSamples.PAGE});
            ring.append(1, ChunkKind.CHECKPOINT, 1, RingSamples.noise(3, 30));
            ring.evict(1, 1);
            RingSamples.seal(ring, original).close();
        }
        bytes = Files.readAllBytes(original);
    }

    @Test
    void whatIsNoIncidentIsRefusedByName() throws IOException {
        assertThatThrownBy(() -> IncidentFile.open(altered)).hasMessageContaining("no such file");
        assertThatThrownBy(() -> IncidentFile.open(directory)).hasMessageContaining("not a regular file");
        assertRefused(new byte[0], "is empty");
        assertRefused(RingSamples.noise(1, 5000), "not a Forensics incident");
        System.arraycopy(IncidentLayout.mark(IncidentLayout.HEADER_MAGIC, 77), 0, bytes, 0, IncidentLayout.MARK_BYTES);
        assertRefused(bytes, "format version 77");
        assertThatThrownBy(() -> IncidentFile.salvage(altered)).hasMessageContaining("format version 77");
    }

    @Test
    void everyTruncationIsNoticedAndSalvaged() throws IOException {
        for (int length = 1; length < bytes.length; length++) {
            assertRefused(Arrays.copyOf(bytes, length), "truncated");
            assertSalvagedUpTo(length);
        }
    }

    @Test
    void everyByteIsUnderAChecksum() throws IOException {
        for (int position = 0; position < bytes.length; position++) {
            byte[] flipped = bytes.clone();
            flipped[position] ^= (byte) (1 << (position % 8));
            assertRefused(flipped, "is damaged");
            assertSalvagedUpTo(position < IncidentLayout.MARK_BYTES ? bytes.length : position);
        }
    }

    @Test
    void nonsenseWithValidChecksumsIsReadOrRefused() throws IOException {
        Random random = new Random(1);
        List<FrameLocation> frames = frames();
        int rounds = 3000;
        int refused = 0;
        for (int round = 0; round < rounds; round++) {
            Files.write(altered, IncidentForgery.mutate(bytes, frames, random));
            try (IncidentFile incident = round % 2 == 0 ? IncidentFile.open(altered) : IncidentFile.salvage(altered)) {
                useAllOf(incident);
            } catch (ForensicsException e) {
                assertThat(e.getMessage()).hasLineCount(1).contains(altered.toString());
                refused++;
            }
        }
        assertThat(refused).isBetween(rounds / 10, rounds * 9 / 10);
    }

    @Test
    void aDecompressionBombIsRefusedByItsHeader() {
        byte[] header = new byte[FrameHeader.BYTES];
        new FrameHeader(FrameType.EVENTS, 0, 0, 0, 64 << 20, 3000, 0, 0).writeTo(header, 0);
        assertThatThrownBy(() -> FrameHeader.parse(header, 0)).hasMessageContaining("limits");
    }

    @Test
    void rewritingChangesOnlyWhatTheEditorDoes() {
        IncidentFile.rewrite(original, altered, new IncidentFile.Editor() {});
        assertThat(altered).hasBinaryContent(bytes);
        IncidentFile.rewrite(original, altered, new IncidentFile.Editor() {
            @Override
            public byte[] manifest(byte[] manifest) {
                return new byte[] {1};
            }

            @Override
            public byte[] chunk(ChunkRef chunk, byte[] payload) {
                return chunk.kind() == ChunkKind.EVENTS ? new byte[] {2} : payload;
            }

            @Override
            public void page(long space, long address, byte[] page) {
                page[0] = (byte) (address == 3 * RingSamples.PAGE ? 9 : 0);
            }
        });
        try (IncidentFile incident = IncidentFile.open(altered)) {
            incident.verify();
            assertThat(incident.manifest()).containsExactly(1);
            assertThat(incident.read(incident.chunks().get(1))).containsExactly(2);
            assertThat(RingSamples.stamps(incident.pages(1, CHUNKS), RingSamples.EVERYTHING))
                    .isEqualTo(Map.of(0x2000L, 0L, 0x3000L, 9L));
        }
    }

    private static void useAllOf(IncidentFile incident) {
        byte[] page = new byte[RingSamples.PAGE];
        for (ChunkRef chunk : incident.chunks()) {
            assertThat(incident.read(chunk)).hasSize(chunk.length());
            PageImage image = incident.pages(chunk.stream(), chunk.index() + 1);
            for (long address :
                    RingSamples.stamps(image, RingSamples.EVERYTHING).keySet()) {
                assertThat(image.read(address, page, 0)).isTrue();
            }
        }
        for (long fileId : incident.fileIds()) {
            incident.file(fileId).read(0, page, 0, page.length);
            incident.file(fileId).read(incident.file(fileId).size(), page, 0, page.length);
        }
        incident.verify();
    }

    private void assertRefused(byte[] content, String reason) throws IOException {
        Files.write(altered, content);
        assertThatThrownBy(() -> {
                    try (IncidentFile incident = IncidentFile.open(altered)) {
                        incident.verify();
                    }
                })
                .isInstanceOf(ForensicsException.class)
                .hasMessageContaining(reason);
    }

    private void assertSalvagedUpTo(int firstBadByte) throws IOException {
        List<FrameType> intact = frames().stream()
                .filter(frame -> frame.position() + frame.header().frameLength() <= firstBadByte)
                .map(frame -> frame.header().type())
                .toList();
        if (intact.isEmpty()) {
            assertThatThrownBy(() -> IncidentFile.salvage(altered)).hasMessageContaining("nothing can be salvaged");
            return;
        }
        try (IncidentFile incident = IncidentFile.salvage(altered)) {
            assertThat(incident.damage()).isNotEmpty();
            assertThat(incident.manifest()).isEqualTo(RingSamples.MANIFEST);
            assertThat(incident.chunks())
                    .hasSameSizeAs(
                            intact.stream().filter(type -> type.kind != null).toList());
            assertThat(incident.fileIds().contains(7L)).isEqualTo(intact.contains(FrameType.FILE_BLOCK));
        }
    }

    private List<FrameLocation> frames() throws IOException {
        try (DataFile file = DataFile.forReading(original)) {
            return new IncidentIndexReader(original.toString(), file).fromIndex().frames;
        }
    }
}

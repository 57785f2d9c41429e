package dev.forensics.trace.ring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.trace.disk.Binary;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.incident.StoredFile;
import dev.forensics.trace.page.PageImage;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.LongStream;

/** Data and shortcuts for the store's tests. */
public final class RingSamples {
    public static final int PAGE = PageImage.PAGE_SIZE;
    public static final long[] EVERYTHING = {0, -1};
    static final RingLimits UNLIMITED = new RingLimits(Long.MAX_VALUE, Long.MAX_VALUE, Long.MAX_VALUE);
    public static final byte[] MANIFEST = "{\"service\":\"sample\"}".getBytes(StandardCharsets.UTF_8);

    private RingSamples() {}

    public static byte[] noise(long seed, int length) {
        byte[] bytes = new byte[length];
        new Random(seed).nextBytes(bytes);
        return bytes;
    }

    public static long[] adjacent(long firstPage, int count) {
        return LongStream.range(firstPage, firstPage + count)
                .map(page -> page * PAGE)
                .toArray();
    }

    public static void addFile(Ring ring, int segment, long fileId, Path scratch, byte[] content) throws IOException {
        try (FileChannel source = FileChannel.open(Files.write(scratch.resolve("source"), content))) {
            ring.addFile(segment, fileId, source, 0, content.length);
        }
    }

    public static IncidentFile seal(Ring ring, Path file) {
        try (RingSnapshot snapshot = ring.snapshot()) {
            snapshot.writeIncident(file, MANIFEST);
        }
        IncidentFile incident = IncidentFile.open(file);
        incident.verify();
        return incident;
    }

    static byte[] content(StoredFile file) {
        byte[] bytes = new byte[(int) file.size()];
        file.read(0, bytes, 0, bytes.length);
        return bytes;
    }

    /** The first long of each page, by address. */
    public static Map<Long, Long> stamps(PageImage image, long[] ranges) {
        Map<Long, Long> stamps = new TreeMap<>();
        image.forEach(ranges, (address, data, offset, count) -> {
            for (int i = 0; i < count; i++) {
                assertThat(stamps.put(
                                address + (long) i * PAGE, Binary.wrap(data).getLong(offset + i * PAGE)))
                        .isNull();
            }
        });
        return stamps;
    }
}

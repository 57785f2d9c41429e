package dev.forensics.trace.ring;

import dev.forensics.trace.disk.DamageException;
import dev.forensics.trace.disk.DataFile;
import dev.forensics.trace.frame.ChunkRef;
import dev.forensics.trace.frame.FormatLimits;
import dev.forensics.trace.frame.FrameEncoder;
import dev.forensics.trace.frame.FrameSink;
import dev.forensics.trace.page.PageImage;
import dev.forensics.trace.page.PageTable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;

/** Turns one state of the base image into PAGES frames. No fold may run meanwhile. */
record BaseReader(Path pageFile, BaseIndex index) {
    private static final int PAGE = PageImage.PAGE_SIZE;

    void copyTo(FrameSink sink, FrameEncoder encoder) throws IOException {
        if (index.spaces().isEmpty()) {
            return;
        }
        try (DataFile file = DataFile.forReading(pageFile)) {
            Batch batch = new Batch(file, sink, encoder);
            for (Map.Entry<Long, PageTable> space : index.spaces().entrySet()) {
                space.getValue().forEach((address, value) -> batch.add(space.getKey(), address, value));
                batch.flush(space.getKey());
            }
        }
    }

    private static final class Batch {
        private final DataFile file;
        private final FrameSink sink;
        private final FrameEncoder encoder;
        private final long[] addresses = new long[FormatLimits.MAX_PAGES_PER_CHUNK];
        private final long[] values = new long[FormatLimits.MAX_PAGES_PER_CHUNK];
        private final byte[] pages = new byte[FormatLimits.MAX_PAGES_PER_CHUNK * PAGE];
        private int count;

        Batch(DataFile file, FrameSink sink, FrameEncoder encoder) {
            this.file = file;
            this.sink = sink;
            this.encoder = encoder;
        }

        void add(long space, long address, long value) throws IOException {
            addresses[count] = address;
            values[count++] = value;
            if (count == addresses.length) {
                flush(space);
            }
        }

        void flush(long space) throws IOException {
            int first = 0;
            for (int end = 1; end <= count; end++) {
                int slot = BaseIndex.slot(values[first]);
                if (end == count || BaseIndex.slot(values[end]) != slot + end - first) {
                    file.read((long) slot * PAGE, pages, first * PAGE, (end - first) * PAGE);
                    first = end;
                }
            }
            for (int i = 0; i < count; i++) {
                if (BaseIndex.value(BaseIndex.slot(values[i]), pages, i * PAGE) != values[i]) {
                    throw new DamageException("a page of the base image has a wrong checksum");
                }
            }
            if (count > 0) {
                sink.accept(encoder.encodePages(ChunkRef.BASE_SEGMENT, space, Arrays.copyOf(addresses, count), pages));
            }
            count = 0;
        }
    }
}

package dev.forensics.record.memory;

import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.RangeSet;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Pages that were read at one moment and are stored later, so that reading them takes no room in the ring's queue. */
public final class HeldPages {
    record Batch(RangeSet pages, ByteBuffer content) {}

    final List<Batch> batches = new ArrayList<>();

    public HeldPages(ProcessMemory memory, RangeSet pages) {
        for (RangeSet left = pages; !left.isEmpty(); ) {
            RangeSet batch = left.first(PageBuffers.BATCH_BYTES);
            left = left.minus(batch);
            long[] addresses = batch.pages();
            byte[] content = PageBuffers.take(addresses.length);
            memory.readPages(addresses, content);
            batches.add(new Batch(batch, ByteBuffer.wrap(content)));
        }
    }
}

package dev.forensics.trace.incident;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.trace.disk.DataFile;
import dev.forensics.trace.disk.Disk;
import dev.forensics.trace.frame.FormatLimits;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.NavigableMap;

/** A stored file, read from its blocks. A block without a frame is all zeros. */
final class BlockFile implements StoredFile {
    private static final int BLOCK = FormatLimits.FILE_BLOCK_BYTES;

    private final FrameSource source;
    private final NavigableMap<Integer, FrameLocation> blocks;
    private final long size;

    BlockFile(FrameSource source, NavigableMap<Integer, FrameLocation> blocks, long size) {
        this.source = source;
        this.blocks = blocks;
        this.size = size;
    }

    @Override
    public long size() {
        return size;
    }

    @Override
    public void read(long position, byte[] into, int offset, int length) {
        if (position < 0) {
            throw new ForensicsException(source.name + " refers to a negative position in a mapped file");
        }
        int inside = (int) Math.max(0, Math.min(length, size - position));
        int done = 0;
        while (done < inside) {
            int start = (int) ((position + done) % BLOCK);
            int count = Math.min(inside - done, BLOCK - start);
            FrameLocation block = blocks.get((int) ((position + done) / BLOCK));
            if (block == null) {
                Arrays.fill(into, offset + done, offset + done + count, (byte) 0);
            } else {
                System.arraycopy(source.cachedPayload(block), start, into, offset + done, count);
            }
            done += count;
        }
        Arrays.fill(into, offset + inside, offset + length, (byte) 0);
    }

    @Override
    public RangeSet data(long position, long length) {
        long end = Math.min(position + length, Kernel.pageEnd(size));
        RangeSet.Builder data = new RangeSet.Builder();
        if (position >= 0 && position < end) {
            blocks.subMap((int) (position / BLOCK), true, (int) ((end - 1) / BLOCK), true)
                    .keySet()
                    .forEach(block ->
                            data.add(Math.max(position, (long) block * BLOCK), Math.min(end, (block + 1L) * BLOCK)));
        }
        return data.build();
    }

    @Override
    public void copyTo(Path target) {
        try (DataFile out = DataFile.forWriting(target)) {
            out.resize(0);
            out.resize(size);
            for (Map.Entry<Integer, FrameLocation> block : blocks.entrySet()) {
                long position = (long) block.getKey() * BLOCK;
                if (position < size) {
                    out.write(position, source.payload(block.getValue()), 0, (int) Math.min(BLOCK, size - position));
                }
            }
        } catch (IOException e) {
            throw new ForensicsException("cannot write " + target + ": " + Disk.reason(e), e);
        }
    }
}

package dev.forensics.trace.frame;

import com.dynatrace.hash4j.hashing.HashStream128;
import com.dynatrace.hash4j.hashing.HashValue128;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.trace.disk.Binary;
import dev.forensics.trace.disk.DamageException;
import dev.forensics.trace.disk.Disk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.HexFormat;

/** Identifies a mapped file's bytes. A FILE_USE frame holds these four longs. */
public record FileContent(long hashHigh, long hashLow, long size, long blockCount) {
    private static final int FIELDS = 4;

    @FunctionalInterface
    public interface BlockSink {
        void accept(int number, byte[] block) throws IOException;
    }

    /**
     * Hashes a range of a file, and passes on its blocks, padded with zeros, unless they hold nothing else. Blocks that lie
     * outside the offsets in {@code data} count as holes, and are not read.
     */
    public static FileContent scan(FileChannel source, long offset, long length, RangeSet data, BlockSink sink)
            throws IOException {
        byte[] block = new byte[FormatLimits.FILE_BLOCK_BYTES];
        HashStream128 hash = Hashing.xxh3_128().hashStream().putLong(length);
        long blockCount = 0;
        boolean ended = false;
        for (long start = 0; start < length && !ended; start += block.length) {
            if (data.within(offset + start, offset + start + block.length).isEmpty()) {
                continue;
            }
            ByteBuffer buffer = ByteBuffer.wrap(block, 0, (int) Math.min(block.length, length - start));
            while (buffer.hasRemaining() && !ended) {
                ended = read(source, buffer, offset + start + buffer.position()) <= 0;
            }
            Arrays.fill(block, buffer.position(), block.length, (byte) 0);
            if (!isZero(block)) {
                hash.putLong(start).putBytes(block);
                sink.accept((int) (start / block.length), block);
                blockCount++;
            }
        }
        HashValue128 value = hash.get();
        return new FileContent(value.getMostSignificantBits(), value.getLeastSignificantBits(), length, blockCount);
    }

    public static FileContent decode(byte[] bytes) throws DamageException {
        if (bytes.length != FIELDS * Long.BYTES) {
            throw new DamageException("a file's record has the wrong length");
        }
        ByteBuffer in = Binary.wrap(bytes);
        return new FileContent(in.getLong(), in.getLong(), in.getLong(), in.getLong());
    }

    public byte[] encode() {
        return Binary.toBytes(hashHigh, hashLow, size, blockCount);
    }

    public String name() {
        return HexFormat.of().toHexDigits(hashHigh) + HexFormat.of().toHexDigits(hashLow);
    }

    /** A source that cannot be read is not a full ring, so its failure takes another way out. */
    private static int read(FileChannel source, ByteBuffer buffer, long position) {
        try {
            return source.read(buffer, position);
        } catch (IOException e) {
            throw new ForensicsException("cannot read a mapped file: " + Disk.reason(e), e);
        }
    }

    private static boolean isZero(byte[] block) {
        return block[0] == 0 && Arrays.equals(block, 0, block.length - 1, block, 1, block.length);
    }
}

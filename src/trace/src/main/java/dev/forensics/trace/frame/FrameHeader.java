package dev.forensics.trace.frame;

import dev.forensics.trace.disk.Binary;
import dev.forensics.trace.disk.DamageException;
import dev.forensics.trace.page.PageImage;
import java.nio.ByteBuffer;

/**
 * The start of a frame, the unit that both the ring and the incident store.
 *
 * <pre>
 *  0      2           4          8        16           20            24          32        40        48
 *  +------+-----------+----------+--------+------------+-------------+-----------+---------+---------+
 *  | type | pageCount | sequence | owner  | rawLength  | bodyLength  | addresses | body    | header  |
 *  |      |           |          |        |            |             | checksum  | checksum| checksum|
 *  +------+-----------+----------+--------+------------+-------------+-----------+---------+---------+
 *  then pageCount addresses of 8 bytes, then bodyLength bytes of zstd
 * </pre>
 *
 * @param sequence a chunk's segment, or a file block's number
 * @param owner a chunk's stream or space, or the content that a file block belongs to
 */
public record FrameHeader(
        FrameType type,
        int pageCount,
        int sequence,
        long owner,
        int rawLength,
        int bodyLength,
        long addressChecksum,
        long bodyChecksum) {
    public static final int BYTES = 48;

    public static FrameHeader parse(byte[] bytes, int offset) throws DamageException {
        if (!Binary.isSigned(bytes, offset, BYTES)) {
            throw new DamageException("a frame header has a wrong checksum");
        }
        ByteBuffer in = Binary.wrap(bytes).position(offset);
        FrameHeader header = new FrameHeader(
                FrameType.ofCode(in.getChar()),
                in.getChar(),
                in.getInt(),
                in.getLong(),
                in.getInt(),
                in.getInt(),
                in.getLong(),
                in.getLong());
        if (!header.isWithinLimits()) {
            throw new DamageException("a frame's sizes are outside the limits of the format");
        }
        return header;
    }

    /** Above zstd's own bound for input that does not compress. */
    public static int maxBodyLength(int rawLength) {
        return rawLength + (rawLength >> 7) + 128;
    }

    private boolean isWithinLimits() {
        if (rawLength < 0
                || rawLength > FormatLimits.MAX_PAYLOAD_BYTES
                || bodyLength < 1
                || bodyLength > maxBodyLength(rawLength)) {
            return false;
        }
        if (rawLength > (long) frameLength() * FormatLimits.MAX_EXPANSION) {
            return false;
        }
        return switch (type) {
            case PAGES ->
                pageCount >= 1
                        && pageCount <= FormatLimits.MAX_PAGES_PER_CHUNK
                        && rawLength == pageCount * PageImage.PAGE_SIZE;
            case RETAIN -> pageCount == 0 && rawLength % (2 * Long.BYTES) == 0;
            case FILE_BLOCK -> pageCount == 0 && rawLength == FormatLimits.FILE_BLOCK_BYTES;
            default -> pageCount == 0;
        };
    }

    public void writeTo(byte[] bytes, int offset) {
        Binary.wrap(bytes)
                .position(offset)
                .putChar((char) type.code)
                .putChar((char) pageCount)
                .putInt(sequence)
                .putLong(owner)
                .putInt(rawLength)
                .putInt(bodyLength)
                .putLong(addressChecksum)
                .putLong(bodyChecksum);
        Binary.sign(bytes, offset, BYTES);
    }

    public FrameHeader withOwner(long newOwner) {
        return new FrameHeader(
                type, pageCount, sequence, newOwner, rawLength, bodyLength, addressChecksum, bodyChecksum);
    }

    public int bodyOffset() {
        return BYTES + pageCount * Long.BYTES;
    }

    public int frameLength() {
        return bodyOffset() + bodyLength;
    }
}

package dev.forensics.trace.frame;

import com.github.luben.zstd.ZstdCompressCtx;
import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.disk.Binary;
import dev.forensics.trace.page.PageImage;
import java.util.Arrays;

/** Compresses payloads into frames, for one thread. A frame is valid until the next one is made. */
public final class FrameEncoder implements AutoCloseable {
    private static final long[] NO_ADDRESSES = {};
    private static final int MAX_KEPT_BUFFER_BYTES = 2 << 20;
    private static final int ZSTD_SKIPPABLE_MAGIC = 0x184D2A50;
    private static final int ZSTD_SKIPPABLE_HEADER_BYTES = 8;

    private static final int USUAL_LEVEL = 1;
    /** Pages and observed events come in hundreds of mebibytes, while the service needs its cores. */
    private static final int BULK_LEVEL = -3;

    private ZstdCompressCtx zstd = new ZstdCompressCtx();
    private byte[] kept = {};

    public Frame encode(FrameType type, int sequence, long owner, byte[] payload) {
        return encode(type, sequence, owner, NO_ADDRESSES, payload, payload.length);
    }

    public Frame encodePages(int segment, long space, long[] addresses, byte[] pages) {
        return encode(FrameType.PAGES, segment, space, addresses, pages, addresses.length * PageImage.PAGE_SIZE);
    }

    private Frame encode(FrameType type, int sequence, long owner, long[] addresses, byte[] payload, int length) {
        if (length > FormatLimits.MAX_PAYLOAD_BYTES) {
            throw new ForensicsException(
                    "cannot store " + length + " bytes of " + type + " at once: the limit is 64 MiB");
        }
        int addressBytes = addresses.length * Long.BYTES;
        int bodyOffset = FrameHeader.BYTES + addressBytes;
        int capacity = FrameHeader.maxBodyLength(length);
        byte[] bytes = buffer(bodyOffset + capacity);
        Binary.wrap(bytes).position(FrameHeader.BYTES).asLongBuffer().put(addresses);
        zstd.setLevel(type == FrameType.PAGES || type == FrameType.OBSERVED ? BULK_LEVEL : USUAL_LEVEL);
        int end = bodyOffset + zstd.compressByteArray(bytes, bodyOffset, capacity, payload, 0, length);
        int bodyLength = padToExpansionLimit(bytes, end, length) - bodyOffset;
        FrameHeader header = new FrameHeader(
                type,
                addresses.length,
                sequence,
                owner,
                length,
                bodyLength,
                Binary.checksum(bytes, FrameHeader.BYTES, addressBytes),
                Binary.checksum(bytes, bodyOffset, bodyLength));
        header.writeTo(bytes, 0);
        return new Frame(header, bytes);
    }

    /** Readers refuse frames that expand too much, so honest ones get filler that zstd skips. */
    private static int padToExpansionLimit(byte[] bytes, int end, int rawLength) {
        int missing = (rawLength + FormatLimits.MAX_EXPANSION - 1) / FormatLimits.MAX_EXPANSION - end;
        if (missing <= 0) {
            return end;
        }
        Binary.wrap(bytes).position(end).putInt(ZSTD_SKIPPABLE_MAGIC).putInt(missing);
        int filler = end + ZSTD_SKIPPABLE_HEADER_BYTES;
        Arrays.fill(bytes, filler, filler + missing, (byte) 0);
        return filler + missing;
    }

    private byte[] buffer(int length) {
        if (length > MAX_KEPT_BUFFER_BYTES) {
            return new byte[length];
        }
        if (kept.length < length) {
            kept = new byte[Math.min(MAX_KEPT_BUFFER_BYTES, Math.max(length, 2 * kept.length))];
        }
        return kept;
    }

    /** Frees the two mebibytes or so that large frames have left it with. */
    public void shrink() {
        zstd.close();
        zstd = new ZstdCompressCtx();
        kept = new byte[0];
    }

    @Override
    public void close() {
        zstd.close();
    }
}
